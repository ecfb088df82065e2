#pragma once

#include <cstdint>
#include <span>

#include "kernels/image.h"

namespace soundmark::kernels {

/// to[column * to_stride + row] = from[row * from_stride + column].
void transpose(const float* from, Index from_stride, Index rows, Index columns, float* to, Index to_stride);

/// Copies between views of one shape.
void copy(const Image& from, const Image& to);

/// Copies `from` to row `top` and column `left` of `to`, as much as fits, and fills the rest of `to` with zeros.
void pad(const Image& from, Index top, Index left, const Image& to);

/// Between floats and the bits of IEEE half precision.
void to_half(std::span<const float> from, uint16_t* to);
void from_half(std::span<const uint16_t> from, float* to);

}  // namespace soundmark::kernels
