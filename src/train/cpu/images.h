#pragma once

// Tensors as the kernels' images.

#include <ATen/core/Tensor.h>

#include "kernels/image.h"
#include "model/ops.h"
#include "train/cpu/shards.h"

namespace soundmark {

/// Null for an undefined tensor, whose image has no data either.
float* floats(const at::Tensor& tensor);
kernels::Image image_of(const at::Tensor& x);
inline kernels::Image image_of(const at::Tensor& x, const Shard& part) {
  return image_of(x).samples(part.first, part.count);
}
inline Shape shape_of(const at::Tensor& x) { return {x.size(1), x.size(2), x.size(3)}; }

/// Packed, not cleared, and readable for one vector past its end.
at::Tensor new_image(Index count, Shape shape);
kernels::Image image_in(Buffer& memory, Index count, Shape shape);
at::Tensor new_image_if(bool wanted, const at::Tensor& like);

/// The values of `x` without its history, copied only if its channels are not adjacent.
at::Tensor channels_adjacent(const at::Tensor& x);
/// The same for a right operand of a product.
at::Tensor packed_with_slack(const at::Tensor& x);

}  // namespace soundmark
