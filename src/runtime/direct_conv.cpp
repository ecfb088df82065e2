#include "runtime/direct_conv.h"

#include <algorithm>

#include "base/buffer.h"
#include "kernels/layout.h"
#include "kernels/product.h"
#include "kernels/targets.h"

namespace soundmark {

Index DirectConv::panel() const {
  return std::min(kernels::panel_width(false), round_up(geometry_.out.channels, kernels::simd_lanes()));
}

void DirectConv::set_weights(const float* weights, float* room) {
  const Index filters = geometry_.out.channels;
  const Index channels = geometry_.in.channels;
  const Index taps = geometry_.taps();
  const Buffer channels_last(taps > 1 ? filters * depth() : 0);
  if (taps > 1) {
    for (Index f = 0; f < filters; ++f) {
      kernels::transpose(weights + f * depth(), taps, channels, taps, channels_last.data() + f * depth(), channels);
    }
    weights = channels_last.data();
  }
  float* packed = weights_ = room;
  for (Index first = 0; first < filters; first += panel(), packed += panel() * depth()) {
    if (filters - first < panel()) std::fill_n(packed, panel() * depth(), 0.0F);
    kernels::transpose(weights + first * depth(), depth(), std::min(panel(), filters - first), depth(), packed,
                       panel());
  }
}

Index DirectConv::scratch_size() const { return geometry_.padded().size(); }

void DirectConv::run(const kernels::Image& in, const kernels::Image& out, const Finish& finish, float* scratch) const {
  kernels::Product product{
      .columns = out.channels,
      .b = {.data = weights_, .depth = panel(), .panel = panel() * depth(), .far = weight_size() > (1 << 15)},
      .c = {out.data, out.column_stride},
      .addend = finish.addend,
      .bias = finish.bias,
      .slope = finish.slope};
  if (geometry_.is_pointwise() && in.is_flat() && out.is_flat()) {
    product.rows = in.cells();
    product.depth = in.channels;
    product.a = {in.data, in.column_stride};
    kernels::multiply(product);
    return;
  }
  // One product for each output row. In the padded copy, the cells under one row of the kernel are adjacent.
  const kernels::Image padded = packed_image(scratch, 1, geometry_.padded());
  product.rows = out.width;
  product.runs = geometry_.rows.size;
  product.depth = geometry_.columns.size * in.channels;
  product.batches = out.height;
  product.a = {.data = padded.data,
               .row = geometry_.columns.stride * padded.column_stride,
               .run = padded.row_stride,
               .batch = geometry_.rows.stride * padded.row_stride};
  product.c.batch = out.row_stride;
  for (Index n = 0; n < in.count; ++n) {
    kernels::pad(in.samples(n, 1), geometry_.rows.pad, geometry_.columns.pad, padded);
    product.c.data = out.at(n, 0, 0);
    if (finish.addend) product.addend = finish.addend + n * out.sample_stride;
    kernels::multiply(product);
  }
}

}  // namespace soundmark
