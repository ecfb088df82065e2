#include <algorithm>

#include "kernels/layout.h"
#include "kernels/product.h"
#include "runtime/direct_conv.h"
#include "train/cpu/conv_training.h"
#include "train/cpu/shards.h"

namespace soundmark {
namespace {

using kernels::Image;

/// Both gradients see the weights as filters x [rows][columns][channels]. One row of the kernel is then one run of
/// adjacent values, in the padded input too.
class DirectTraining : public ConvTraining {
 public:
  explicit DirectTraining(const ConvGeometry& geometry)
      : geometry_(geometry),
        conv_(geometry),
        run_(geometry.columns.size * geometry.in.channels),
        depth_(geometry.rows.size * run_),
        size_(depth_ * geometry.out.channels),
        reordered_(size_ + 16) {}

  /// A few hundred cells stay in the cache from one panel of filters to the next.
  Index part_size() const override { return ceil_div(256, geometry_.out.cells()); }

  void start_forward(const float* weights) override { conv_.set_weights(weights, room_.grow(conv_.weight_size())); }

  void forward(const Image& in, const Image& out, const kernels::Finish& finish) const override {
    conv_.run(in, out, {finish.bias, nullptr, finish.slope}, thread_scratch(conv_.scratch_size()));
  }

  void start_backward(const float* weights, Index shards, bool /*to_input*/) override {
    transpose_filters(weights, geometry_.in.channels, geometry_.taps(), reordered_.data());
    sums_.start(shards, size_);
    sums_.clear();
  }

  void backward(Index shard, const Image& in, const OutputGradient& gradient, const Image& in_gradient) override {
    if (geometry_.is_pointwise() && in.is_flat()) {
      backward_pointwise(in, gradient.image, sums_.of(shard), in_gradient);
      return;
    }
    for (Index n = 0; n < in.count; ++n) {
      backward_sample(in.samples(n, 1), gradient.image.samples(n, 1), sums_.of(shard), in_gradient.samples(n, 1));
    }
  }

  void finish_backward(float* weight_gradient) override {
    const Index filters = geometry_.out.channels;
    kernels::transpose(sums_.total(), filters, depth_, filters, reordered_.data(), depth_);
    transpose_filters(reordered_.data(), geometry_.taps(), geometry_.in.channels, weight_gradient);
  }

 private:
  static constexpr Index cells_at_once = 96;

  /// Each filter's weights are a matrix of `rows` x `columns`.
  void transpose_filters(const float* from, Index rows, Index columns, float* to) const {
    if (geometry_.taps() == 1) std::copy_n(from, size_, to);
    for (Index at = 0; at < size_ && geometry_.taps() > 1; at += depth_)
      kernels::transpose(from + at, columns, rows, columns, to + at, rows);
  }

  void backward_pointwise(const Image& in, const Image& gradient, float* sums, const Image& in_gradient) const {
    const Index panel = kernels::panel_width(false);
    for (Index first = 0; first < in.cells(); first += cells_at_once) {
      const Index cells = std::min(cells_at_once, in.cells() - first);
      const float* given = gradient.data + first * gradient.channels;
      if (in_gradient.data) {
        kernels::multiply({.rows = cells,
                           .depth = gradient.channels,
                           .columns = in.channels,
                           .a = {given, gradient.channels},
                           .b = {reordered_.data(), depth_, panel},
                           .c = {in_gradient.data + first * in.channels, in.channels}});
      }
      kernels::multiply({.rows = in.channels,
                         .depth = cells,
                         .columns = gradient.channels,
                         .a = {in.data + first * in.column_stride, 1, in.column_stride},
                         .b = {given, gradient.channels, panel},
                         .c = {sums, gradient.channels},
                         .addend = sums});
    }
  }

  void backward_sample(const Image& in, const Image& gradient, float* sums, const Image& in_gradient) const {
    const kernels::Slide rows = geometry_.rows;
    const kernels::Slide columns = geometry_.columns;
    const Index panel = kernels::panel_width(false);
    const Shape reach = geometry_.padded();
    const Shape room{in.channels, std::max(reach.height, rows.pad + in.height),
                     std::max(reach.width, columns.pad + in.width)};
    const Image padded = packed_image(thread_scratch(room.size()), 1, room);
    kernels::pad(in, rows.pad, columns.pad, padded);
    const Index band = ceil_div(2 * cells_at_once, gradient.width);
    for (Index y = 0; y < gradient.height; y += band) {
      kernels::multiply({.rows = run_,
                         .depth = gradient.width,
                         .columns = gradient.channels,
                         .runs = std::min(band, gradient.height - y),
                         .batches = rows.size,
                         .a = {padded.at(0, y * rows.stride, 0), 1, columns.stride * in.channels,
                               rows.stride * padded.row_stride, 0, padded.row_stride},
                         .b = {gradient.at(0, y, 0), gradient.channels, panel},
                         .c = {sums, gradient.channels, 0, run_ * gradient.channels},
                         .addend = sums});
    }
    if (!in_gradient.data) return;

    // Each output cell adds to the cells under its kernel. The rows of a product run down the image, where the runs of
    // one kernel row cannot overlap, and its batches run across.
    std::fill_n(padded.data, room.size(), 0.0F);
    for (Index y = 0; y < gradient.height; y += 6) {
      for (Index row = 0; row < rows.size; ++row) {
        float* corner = padded.at(0, y * rows.stride + row, 0);
        kernels::multiply({.rows = std::min<Index>(6, gradient.height - y),
                           .depth = gradient.channels,
                           .columns = run_,
                           .batches = gradient.width,
                           .a = {.data = gradient.at(0, y, 0), .row = gradient.row_stride, .batch = gradient.channels},
                           .b = {reordered_.data() + row * run_, depth_, panel},
                           .c = {corner, rows.stride * padded.row_stride, 0, columns.stride * in.channels},
                           .addend = corner});
      }
    }
    kernels::copy(padded.rows(rows.pad, in.height).columns(columns.pad, in.width), in_gradient);
  }

  ConvGeometry geometry_;
  DirectConv conv_;
  Buffer room_;
  Index run_;
  Index depth_;
  Index size_;
  Buffer reordered_;
  ShardSums sums_;  ///< [rows][columns][channels][filters]
};

}  // namespace

std::unique_ptr<ConvTraining> direct_training(const ConvGeometry& geometry) {
  return std::make_unique<DirectTraining>(geometry);
}

}  // namespace soundmark
