// With X, W and D for the spectra of the input, the weights and the output's gradient: the weights' gradient is X' D,
// summed over tiles, and the input's is D W'. X is made again, which is quicker than keeping it.

#include <algorithm>
#include <vector>

#include "kernels/gradients.h"
#include "kernels/layout.h"
#include "kernels/targets.h"
#include "runtime/tiled_conv.h"
#include "train/cpu/conv_training.h"
#include "train/cpu/shards.h"

namespace soundmark {
namespace {

using kernels::Image;
using kernels::Role;
using kernels::Spectra;
using kernels::TileRange;

ConvGeometry exchanged_channels(ConvGeometry geometry) {
  std::swap(geometry.in.channels, geometry.out.channels);
  return geometry;
}

/// Each block reads and writes all the sums for the weights, so it should outweigh them.
TilingChoice for_backward(TilingChoice choice, const ConvGeometry& geometry, Index tiles) {
  const Index channels = geometry.in.channels;
  const Index wanted = channels == 1 ? 4 : std::clamp<Index>(channels, 24, 96);
  choice.block = ceil_div(tiles, ceil_div(tiles, wanted));
  return choice;
}

class TiledTraining : public ConvTraining {
 public:
  TiledTraining(const ConvGeometry& geometry, const TilingChoice& forward, const TilingChoice& backward)
      : geometry_(geometry),
        forward_(geometry, forward),
        inputs_(geometry, backward),
        reverse_(exchanged_channels(geometry), backward),
        depth_(geometry.in.channels * geometry.taps()),
        part_size_(geometry.in.channels == 1
                       ? kernels::simd_lanes()
                       : ceil_div(4 * std::max(forward.block, backward.block), inputs_.tiling().tiles())),
        kernel_(depth_ * geometry.out.channels) {}

  Index part_size() const override { return part_size_; }

  void start_forward(const float* weights) override {
    const Index filters = geometry_.out.channels;
    kernels::transpose(weights, depth_, filters, depth_, kernel_.data(), filters);
    set_kernel(forward_, forward_room_, geometry_.kernel_image(kernel_.data()));
  }

  void forward(const Image& in, const Image& out, const kernels::Finish& finish) const override {
    forward_.run(in, out, finish, thread_scratch(forward_.scratch_size()));
  }

  void start_backward(const float* weights, Index shards, bool to_input) override {
    sums_.start(shards, inputs_.weight_size());
    blocks_.assign(shards, 0);
    if (!to_input) return;
    const Index channels = geometry_.in.channels;
    for (Index at = 0; at < geometry_.out.channels * depth_; at += depth_) {
      kernels::transpose(weights + at, geometry_.taps(), channels, geometry_.taps(), kernel_.data() + at, channels);
    }
    set_kernel(reverse_, reverse_room_, exchanged_channels(geometry_).kernel_image(kernel_.data()));
  }

  void backward(Index shard, const Image& in, const OutputGradient& gradient, const Image& in_gradient) override {
    const Index room = inputs_.scratch_size() + inputs_.block_size(in.channels) + Scratch::room(geometry_.out.size());
    Index cleared = 0;
    const auto use = [&](const kernels::Product::Left& inputs, TileRange range, Scratch scratch) {
      const Spectra gradients = inputs_.take_block(geometry_.out.channels, scratch);
      analyse_gradient(gradient, range, gradients, scratch);
      add_weight_products(inputs, gradients, range.count, inputs_.weight_spectra(sums_.of(shard)),
                          blocks_[shard]++ == 0);
      if (!in_gradient.data) return;
      for (; cleared * inputs_.tiling().tiles() < range.first + range.count; ++cleared)
        std::fill_n(in_gradient.at(cleared, 0, 0), geometry_.in.size(), 0.0F);
      reverse_.apply(as_left(gradients), range, Role::input, in_gradient, {}, scratch);
    };
    inputs_.for_each_block(in, Scratch(thread_scratch(room)), use);
  }

  void finish_backward(float* weight_gradient) override {
    const Index filters = geometry_.out.channels;
    const Spectra total = inputs_.weight_spectra(sums_.total());
    std::fill_n(kernel_.data(), kernel_.size(), 0.0F);
    Shards(geometry_.in.channels).run([&](const Shard& shard) {
      kernels::synthesise(inputs_.tiling(), Role::kernel, total.from(shard.first), {shard.first, shard.count},
                          geometry_.kernel_image(kernel_.data()), {}, thread_scratch(inputs_.tiling().scratch_size()));
    });
    kernels::transpose(kernel_.data(), filters, depth_, filters, weight_gradient, depth_);
  }

 private:
  static void set_kernel(TiledConv& conv, Buffer& room, const Image& kernel) {
    conv.give_room(room.grow(conv.weight_size()));
    Shards(kernel.count).run([&](const Shard& shard) {
      conv.set_kernel(kernel, {shard.first, shard.count}, thread_scratch(conv.tiling().scratch_size()));
    });
  }

  /// Pooled gradients are spread out one sample at a time, so that they stay in the cache.
  void analyse_gradient(const OutputGradient& gradient, TileRange range, const Spectra& spectra,
                        Scratch scratch) const {
    const kernels::Tiling& tiling = inputs_.tiling();
    if (!gradient.winners) {
      kernels::analyse(tiling, Role::output, gradient.image, range, spectra, scratch.rest());
      return;
    }
    const Image spread = packed_image(scratch.take(geometry_.out.size()), 1, geometry_.out);
    for (Index tile = range.first, end = range.first + range.count; tile < end;) {
      const Index sample = tile / tiling.tiles();
      const TileRange own{tile % tiling.tiles(), std::min(end, (sample + 1) * tiling.tiles()) - tile};
      kernels::unpool(gradient.image.samples(sample, 1), gradient.winners + sample * gradient.image.sample_stride,
                      gradient.pool.height, gradient.pool.width, spread);
      kernels::analyse(tiling, Role::output, spread, own, spectra.from(tile - range.first), scratch.rest());
      tile += own.count;
    }
  }

  void add_weight_products(const kernels::Product::Left& inputs, const Spectra& gradients, Index tiles,
                           const Spectra& sums, bool fresh) const {
    const Index filters = round_up(geometry_.out.channels, kernels::simd_lanes());
    for (Index first = 0; first < filters; first += sums.panel) {
      kernels::multiply(
          {.rows = geometry_.in.channels,
           .depth = tiles,
           .columns = std::min(sums.panel, filters - first),
           .batches = inputs_.tiling().points(),
           .complex = inputs_.tiling().complex(),
           .a = {.data = inputs.data, .row = 1, .depth = inputs.row, .imag = inputs.imag, .batch = inputs.batch},
           .b = {gradients.at(0, first), gradients.tile_stride, 0, gradients.imag, gradients.point_stride},
           .c = {sums.at(0, first), sums.tile_stride, sums.imag, sums.point_stride},
           .addend = fresh ? nullptr : sums.at(0, first)});
    }
  }

  ConvGeometry geometry_;
  TiledConv forward_;
  TiledConv inputs_;   ///< Transforms the input in the backward pass. It has no weights.
  TiledConv reverse_;  ///< From filters to channels.
  Buffer forward_room_;
  Buffer reverse_room_;
  Index depth_;
  Index part_size_;
  Buffer kernel_;
  ShardSums sums_;             ///< The weights' transformed gradient.
  std::vector<Index> blocks_;  ///< How many each shard has added.
};

}  // namespace

std::unique_ptr<ConvTraining> tiled_training(const ConvGeometry& geometry, Extent pool, Index batch) {
  const Index share = ceil_div(batch, Shards(batch).size());
  const std::optional<TilingChoice> choice = choose_tiling(geometry, pool, share);
  if (!choice) return nullptr;
  return std::make_unique<TiledTraining>(
      geometry, *choice, for_backward(*choice, geometry, share * choice->rows.tiles * choice->columns.tiles));
}

}  // namespace soundmark
