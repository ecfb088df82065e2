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

void add_prefixed(const Tensors& from, const std::string& prefix, Tensors& to) {
  for (const auto& [name, tensor] : from) to[prefix + name] = tensor;
}

Tensors take_prefixed(Tensors& from, const std::string& prefix) {
  Tensors taken;
  for (auto entry = from.lower_bound(prefix); entry != from.end() && entry->first.starts_with(prefix);) {
    taken[entry->first.substr(prefix.size())] = entry->second;
    entry = from.erase(entry);
  }
  return taken;
}

}  // namespace soundmark
