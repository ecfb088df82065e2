#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"

namespace soundmark {

/// Floats in row-major order. Copies share them.
struct Tensor {
  /// The values are not cleared.
  static Tensor allocate(std::vector<Index> shape);
  static Tensor copy_of(std::vector<Index> shape, std::span<const float> values);

  /// A copy that shares nothing, and so does not keep a whole file's tensors in memory.
  Tensor clone() const { return copy_of(shape, values); }

  float* data() const { return values.data(); }

  std::vector<Index> shape;
  std::span<float> values;
  std::shared_ptr<const Buffer> owner;
};

using Tensors = std::map<std::string, Tensor>;

/// Adds each of `from` to `to`, with `prefix` before its name.
void add_prefixed(const Tensors& from, const std::string& prefix, Tensors& to);

/// Moves those whose names start with `prefix` out of `from`, and drops the prefix.
Tensors take_prefixed(Tensors& from, const std::string& prefix);

}  // namespace soundmark
