#include "model/tensors.h"

#include <algorithm>
#include <numeric>

namespace soundmark {

Tensor Tensor::allocate(std::vector<Index> shape) {
  const Index size = std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies());
  auto owner = std::make_shared<const Buffer>(size);
  return {std::move(shape), {owner->data(), static_cast<size_t>(size)}, owner};
}

Tensor Tensor::copy_of(std::vector<Index> shape, std::span<const float> values) {
  Tensor tensor = allocate(std::move(shape));
  std::ranges::copy(values, tensor.data());
  return tensor;
}

}  // namespace soundmark
