// Operations on each value by itself. The images of one call have one shape, and `out` may be an input.

#pragma once

#include <span>

#include "kernels/image.h"

namespace soundmark::kernels {

void leaky_relu(const Image& in, float slope, const Image& out);
void sigmoid(const Image& in, const Image& out);
void add(const Image& a, const Image& b, const Image& out);
void multiply(const Image& a, const Image& b, const Image& out);

/// out = in * scale + shift, with one of each for a channel.
void scale_and_shift(const Image& in, const float* scale, const float* shift, const Image& out);

/// The largest magnitude, or infinity if a value is not finite.
float peak(std::span<const float> values);

double sum_of_squares(std::span<const float> values);

/// to = from * factor.
void scale(std::span<const float> from, float factor, float* to);

}  // namespace soundmark::kernels
