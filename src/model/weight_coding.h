// Weights in fewer bits. They are only stored so: all arithmetic is in floats.

#pragma once

#include <string_view>

#include "model/tensors.h"

namespace soundmark {

enum class WeightType {
  fp32,
  fp16,
  int8,  ///< Times a float for each output channel, which is stored as NAME.scale.
};

/// A tensor as it lies in a file.
struct StoredTensor {
  WeightType type = WeightType::fp32;
  std::vector<Index> shape;
  std::string_view bytes;
  std::shared_ptr<const Buffer> owner;
};

using StoredTensors = std::map<std::string, StoredTensor>;

constexpr Index bytes_per_value(WeightType type) { return 4 >> static_cast<int>(type); }

/// Stores kernels and matrices as `type`, and all else as it is. Throws InputError for a value beyond the type's range.
StoredTensors encode_tensors(const Tensors& tensors, WeightType type);

/// Throws InputError if a scale is missing.
Tensors decode_tensors(const StoredTensors& stored);

}  // namespace soundmark
