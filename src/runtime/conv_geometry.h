#pragma once

#include "kernels/image.h"
#include "model/ops.h"

namespace soundmark {

/// The shapes of one convolution. A dense layer is one with a single cell.
struct ConvGeometry {
  ConvGeometry(const op::Conv& conv, Shape input)
      : in(input),
        out{conv.filters, ceil_div(in.height, conv.stride.height), ceil_div(in.width, conv.stride.width)},
        rows{conv.kernel.height, conv.stride.height, conv.pad_before().height},
        columns{conv.kernel.width, conv.stride.width, conv.pad_before().width} {}

  Index taps() const { return rows.size * columns.size; }
  bool is_strided() const { return rows.stride > 1 || columns.stride > 1; }
  bool is_pointwise() const { return taps() == 1 && !is_strided(); }

  /// The input with its zeros around it, as far as the kernel reaches.
  Shape padded() const {
    return {in.channels, (out.height - 1) * rows.stride + rows.size, (out.width - 1) * columns.stride + columns.size};
  }

  /// The weights as channels x rows x columns x filters.
  kernels::Image kernel_image(float* data) const {
    return kernels::Image::packed(data, in.channels, rows.size, columns.size, out.channels);
  }

  Shape in;
  Shape out;
  kernels::Slide rows;
  kernels::Slide columns;
};

inline kernels::Image packed_image(float* data, Index count, Shape shape) {
  return kernels::Image::packed(data, count, shape.height, shape.width, shape.channels);
}

}  // namespace soundmark
