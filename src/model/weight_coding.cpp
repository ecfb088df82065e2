#include "model/weight_coding.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "kernels/elementwise.h"
#include "kernels/layout.h"

namespace soundmark {
namespace {

constexpr float largest_half = 65504;
constexpr const char* scale_suffix = ".scale";

StoredTensor as_it_is(const Tensor& tensor) {
  return {WeightType::fp32, tensor.shape, bytes_of(tensor.values), tensor.owner};
}

StoredTensor room_for(const Tensor& tensor, WeightType type) {
  const Index bytes = std::ssize(tensor.values) * bytes_per_value(type);
  const auto owner = std::make_shared<const Buffer>(ceil_div(bytes, 4));
  return {type, tensor.shape, {reinterpret_cast<const char*>(owner->data()), static_cast<size_t>(bytes)}, owner};
}

/// Returns the scales.
Tensor to_int8(const Tensor& tensor, int8_t* out) {
  Tensor scales = Tensor::allocate({tensor.shape[0]});
  const size_t size = tensor.values.size() / scales.values.size();
  for (size_t c = 0; c < scales.values.size(); ++c) {
    const std::span<const float> row = tensor.values.subspan(c * size, size);
    scales.values[c] = std::max(kernels::peak(row), 1e-30F) / 127;
    for (const float value : row) *out++ = static_cast<int8_t>(std::lrint(value / scales.values[c]));
  }
  return scales;
}

Tensor from_int8(const StoredTensor& stored, const Tensor& scales) {
  Tensor tensor = Tensor::allocate(stored.shape);
  const size_t size = tensor.values.size() / scales.values.size();
  for (size_t i = 0; i < tensor.values.size(); ++i) {
    tensor.values[i] = static_cast<float>(static_cast<int8_t>(stored.bytes[i])) * scales.values[i / size];
  }
  return tensor;
}

}  // namespace

StoredTensors encode_tensors(const Tensors& tensors, WeightType type) {
  StoredTensors stored;
  for (const auto& [name, tensor] : tensors) {
    if (type == WeightType::fp32 || tensor.shape.size() < 2 || !name.ends_with(".weight")) {
      stored[name] = as_it_is(tensor);
      continue;
    }
    float* room = (stored[name] = room_for(tensor, type)).owner->data();
    if (type == WeightType::int8) {
      stored[name + scale_suffix] = as_it_is(to_int8(tensor, reinterpret_cast<int8_t*>(room)));
    } else if (kernels::peak(tensor.values) <= largest_half) {
      kernels::to_half(tensor.values, reinterpret_cast<uint16_t*>(room));
    } else {
      throw InputError("{} has a value beyond the range of fp16; choose int8 or fp32", name);
    }
  }
  return stored;
}

Tensors decode_tensors(const StoredTensors& stored) {
  Tensors tensors;
  for (const auto& [name, tensor] : stored) {
    const size_t count = tensor.bytes.size() / bytes_per_value(tensor.type);
    if (tensor.type == WeightType::fp32) {
      float* first =
          tensor.owner->data() + (reinterpret_cast<const float*>(tensor.bytes.data()) - tensor.owner->data());
      tensors[name] = {tensor.shape, {first, count}, tensor.owner};
    } else if (tensor.type == WeightType::fp16) {
      tensors[name] = Tensor::allocate(tensor.shape);
      kernels::from_half({reinterpret_cast<const uint16_t*>(tensor.bytes.data()), count}, tensors[name].data());
    }
  }
  for (const auto& [name, tensor] : stored) {
    if (tensor.type != WeightType::int8) continue;
    const auto scales = tensors.extract(name + scale_suffix);
    if (!scales || tensor.shape.empty() || scales.mapped().shape != std::vector{tensor.shape[0]}) {
      throw InputError("its tensor {} lacks a scale for each channel", name);
    }
    tensors[name] = from_int8(tensor, scales.mapped());
  }
  return tensors;
}

}  // namespace soundmark
