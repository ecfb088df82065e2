// With X, W and D for the spectra of the input, the weights and the output's gradient: the weights' gradient is X' D,
// summed over tiles, and the input's is D W'. X is made again, which is quicker than keeping it.

#include <algorithm>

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
        kernel_(depth_ * geometry.out.channels) {}

  void forward(const float* weights, const Image& in, const Image& out, const kernels::Finish& finish) override {
    kernels::transpose(weights, depth_, out.channels, depth_, kernel_.data(), out.channels);
    set_kernel(forward_, geometry_.kernel_image(kernel_.data()));
    Shards(in.count).run([&](const Shard& shard) {
      kernels::Finish own = finish;
      if (own.winners) own.winners += shard.first * out.sample_stride;
      forward_.run(in.samples(shard.first, shard.count), out.samples(shard.first, shard.count), own,
                   thread_scratch(forward_.scratch_size()));
    });
  }

  void backward(const float* weights, const Image& in, const OutputGradient& gradient, float* weight_gradient,
                const Image& in_gradient) override {
    const Index filters = geometry_.out.channels;
    if (in_gradient.data) {
      for (Index f = 0; f < filters; ++f) {
        kernels::transpose(weights + f * depth_, geometry_.taps(), in.channels, geometry_.taps(),
                           kernel_.data() + f * depth_, in.channels);
      }
      set_kernel(reverse_, exchanged_channels(geometry_).kernel_image(kernel_.data()));
    }
    const Shards shards(in.count);
    const Index size = inputs_.weight_size();
    sums_.grow(shards.size() * size);
    shards.run([&](const Shard& shard) {
      backward_shard(shard, in, gradient, inputs_.weight_spectra(sums_.data() + shard.number * size), in_gradient);
    });
    sum_runs(sums_.data(), shards.size(), size);

    std::fill_n(kernel_.data(), kernel_.size(), 0.0F);
    Shards(in.channels).run([&](const Shard& shard) {
      kernels::synthesise(inputs_.tiling(), Role::kernel, inputs_.weight_spectra(sums_.data()).from(shard.first),
                          {shard.first, shard.count}, geometry_.kernel_image(kernel_.data()), {},
                          thread_scratch(inputs_.tiling().scratch_size()));
    });
    kernels::transpose(kernel_.data(), filters, depth_, filters, weight_gradient, depth_);
  }

 private:
  static void set_kernel(TiledConv& conv, const Image& kernel) {
    conv.reserve();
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

  void add_weight_products(const kernels::Product::Left& inputs, const Spectra& gradients, TileRange range,
                           const Spectra& sums) const {
    const Index filters = round_up(geometry_.out.channels, kernels::simd_lanes());
    for (Index first = 0; first < filters; first += sums.panel) {
      kernels::multiply(
          {.rows = geometry_.in.channels,
           .depth = range.count,
           .columns = std::min(sums.panel, filters - first),
           .batches = inputs_.tiling().points(),
           .complex = inputs_.tiling().complex(),
           .a = {.data = inputs.data, .row = 1, .depth = inputs.row, .imag = inputs.imag, .batch = inputs.batch},
           .b = {gradients.at(0, first), gradients.tile_stride, 0, gradients.imag, gradients.point_stride},
           .c = {sums.at(0, first), sums.tile_stride, sums.imag, sums.point_stride},
           .addend = range.first == 0 ? nullptr : sums.at(0, first)});
    }
  }

  void backward_shard(const Shard& shard, const Image& in, const OutputGradient& gradient, const Spectra& sums,
                      const Image& in_gradient) const {
    const Index tiles = inputs_.tiling().tiles();
    const Index room = inputs_.scratch_size() + inputs_.block_size(in.channels) + Scratch::room(geometry_.out.size());
    Index cleared = shard.first;
    inputs_.for_each_block(in.samples(shard.first, shard.count), Scratch(thread_scratch(room)),
                           [&](const kernels::Product::Left& inputs, TileRange range, Scratch scratch) {
                             const TileRange in_batch{shard.first * tiles + range.first, range.count};
                             const Spectra gradients = inputs_.take_block(geometry_.out.channels, scratch);
                             analyse_gradient(gradient, in_batch, gradients, scratch);
                             add_weight_products(inputs, gradients, range, sums);
                             if (!in_gradient.data) return;
                             for (; cleared * tiles < in_batch.first + in_batch.count; ++cleared)
                               std::fill_n(in_gradient.at(cleared, 0, 0), geometry_.in.size(), 0.0F);
                             reverse_.apply(as_left(gradients), in_batch, Role::input, in_gradient, {}, scratch);
                           });
  }

  ConvGeometry geometry_;
  TiledConv forward_;
  TiledConv inputs_;   ///< Transforms the input in the backward pass. It has no weights.
  TiledConv reverse_;  ///< From filters to channels.
  Index depth_;
  Buffer kernel_;
  Buffer sums_;  ///< The weights' transformed gradient, for each shard.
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
