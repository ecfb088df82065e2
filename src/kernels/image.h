#pragma once

#include "base/numbers.h"

namespace soundmark::kernels {

/// A view of `count` images. The channels of a cell are adjacent; all other strides, in floats, are free.
struct Image {
  float* data = nullptr;
  Index count = 0;
  Index height = 0;
  Index width = 0;
  Index channels = 0;
  Index sample_stride = 0;
  Index row_stride = 0;
  Index column_stride = 0;

  static Image packed(float* data, Index count, Index height, Index width, Index channels) {
    return {data, count, height, width, channels, height * width * channels, width * channels, channels};
  }

  Index cells() const { return count * height * width; }
  float* at(Index sample, Index y, Index x) const {
    return data + sample * sample_stride + y * row_stride + x * column_stride;
  }

  /// Whether the cells of all samples follow each other at one stride, `column_stride`.
  bool is_flat() const {
    return (height == 1 || row_stride == width * column_stride) &&
           (count == 1 || sample_stride == height * width * column_stride);
  }

  Image samples(Index first, Index size) const { return part(&Image::count, first * sample_stride, size); }
  Image rows(Index first, Index size) const { return part(&Image::height, first * row_stride, size); }
  Image columns(Index first, Index size) const { return part(&Image::width, first * column_stride, size); }
  Image channel_range(Index first, Index size) const { return part(&Image::channels, first, size); }

 private:
  Image part(Index Image::* extent, Index offset, Index size) const {
    Image result = *this;
    if (data) result.data += offset;
    result.*extent = size;
    return result;
  }
};

/// How a kernel or a pool slides along one axis.
struct Slide {
  Index size = 1;
  Index stride = 1;
  Index pad = 0;  ///< Zeros before the first cell. The output's extent decides how many follow the last.
};

}  // namespace soundmark::kernels
