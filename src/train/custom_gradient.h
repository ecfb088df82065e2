#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

namespace soundmark {

/// From the gradient of an output to one for each input. Those of undefined inputs are ignored.
using Backward = std::function<std::vector<at::Tensor>(const at::Tensor&)>;

/// Tells autograd that `output`, which was computed without it, comes from `inputs`. Some of them may be undefined.
/// `backward` runs once and is then dropped. It may keep `output`, as the result is another tensor on the same values.
at::Tensor with_gradient(const at::Tensor& output, const std::vector<at::Tensor>& inputs, Backward backward);

}  // namespace soundmark
