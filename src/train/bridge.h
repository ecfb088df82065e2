// Between our tensors and LibTorch's.

#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include "model/tensors.h"

namespace soundmark {

/// Shares the values, and keeps them alive.
inline at::Tensor as_torch(const Tensor& tensor) {
  return at::from_blob(tensor.data(), tensor.shape, [owner = tensor.owner](void*) {}, at::kFloat);
}

/// Copies from any device and precision.
inline Tensor from_torch(const at::Tensor& tensor) {
  Tensor copy = Tensor::allocate(tensor.sizes().vec());
  as_torch(copy).copy_(tensor.detach());
  return copy;
}

}  // namespace soundmark
