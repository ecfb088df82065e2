// Batch norm in training, fused with what follows it: out = average pool of leaky(x * scale + shift + addend).
// Each direction reads x twice: once for sums over the batch, and once to apply them. Sums are added to what is there.

#pragma once

#include "kernels/image.h"

namespace soundmark::kernels {

struct Norm {
  Image x;
  Image addend;  ///< Without data if there is none.
  const float* scale = nullptr;
  const float* shift = nullptr;
  float slope = 1;
  Index pool_height = 1;
  Index pool_width = 1;
};

/// For each channel, the sums of x - centre and of its square.
void norm_moments(const Image& x, const float* centre, float* sums, float* squares);

void norm_forward(const Norm& norm, const Image& out);

/// With g for the gradient before the activation: for each channel, the sums of g and of g * (x - centre).
void norm_gradient_sums(const Norm& norm, const Image& gradient, const float* centre, float* sums, float* products);

/// x_gradient = g * scale + x * slopes + offsets, and addend_gradient = g.
void norm_backward(const Norm& norm, const Image& gradient, const float* slopes, const float* offsets,
                   const Image& x_gradient, const Image& addend_gradient);

}  // namespace soundmark::kernels
