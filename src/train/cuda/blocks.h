// Our CUDA kernels as functions that autograd knows. Each returns an undefined tensor for what it does not cover.

#pragma once

#include "train/backend.h"

namespace soundmark::cuda {

at::Tensor conv_block(const ConvBlock& block, const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias);

at::Tensor pool(const op::Pool& pool, const at::Tensor& x);

/// In training only.
at::Tensor norm_block(const NormBlock& block, const at::Tensor& x, const NormWeights& weights,
                      const at::Tensor& addend);

}  // namespace soundmark::cuda
