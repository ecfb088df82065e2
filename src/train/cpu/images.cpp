#include "train/cpu/images.h"

#include <ATen/ops/from_blob.h>

#include <map>
#include <mutex>

#include "runtime/conv_geometry.h"

namespace soundmark {
namespace {

/// The floats past a tensor's end that a product may read.
constexpr Index slack = 16;

/// Each step asks for the same sizes. The heap would fragment and keep growing, so freed tensors wait here by size.
at::Tensor recycled_floats(Index size) {
  struct Store {
    std::mutex mutex;
    std::map<Index, std::vector<Buffer>> spare;
  };
  static const auto store = std::make_shared<Store>();
  auto buffer = std::make_shared<Buffer>();
  {
    const std::scoped_lock lock(store->mutex);
    if (std::vector<Buffer>& spare = store->spare[size]; !spare.empty()) {
      *buffer = std::move(spare.back());
      spare.pop_back();
    }
  }
  const auto give_back = [home = store, buffer, size](void*) {
    const std::scoped_lock lock(home->mutex);
    home->spare[size].push_back(std::move(*buffer));
  };
  return at::from_blob(buffer->grow(size), {size}, give_back, at::kFloat);
}

}  // namespace

float* floats(const at::Tensor& tensor) { return tensor.defined() ? tensor.data_ptr<float>() : nullptr; }

kernels::Image image_of(const at::Tensor& x) {
  if (!x.defined()) return {};
  if (x.is_contiguous(at::MemoryFormat::ChannelsLast)) return packed_image(floats(x), x.size(0), shape_of(x));
  return {floats(x), x.size(0), x.size(2), x.size(3), x.size(1), x.stride(0), x.stride(2), x.stride(3)};
}

at::Tensor new_image(Index count, Shape shape) {
  return recycled_floats(count * shape.size() + slack)
      .as_strided_({count, shape.channels, shape.height, shape.width},
                   {shape.size(), 1, shape.width * shape.channels, shape.channels});
}

kernels::Image image_in(Buffer& memory, Index count, Shape shape) {
  return packed_image(memory.grow(count * shape.size() + slack), count, shape);
}

at::Tensor new_image_if(bool wanted, const at::Tensor& like) {
  return wanted ? new_image(like.size(0), shape_of(like)) : at::Tensor();
}

at::Tensor channels_adjacent(const at::Tensor& x) {
  if (!x.defined()) return x;
  return x.size(1) == 1 || x.stride(1) == 1 ? x.detach() : new_image_if(true, x).copy_(x.detach());
}

at::Tensor packed_with_slack(const at::Tensor& x) {
  const auto room = static_cast<Index>(x.storage().nbytes() / sizeof(float)) - x.storage_offset() - x.numel();
  const bool usable = x.is_contiguous(at::MemoryFormat::ChannelsLast) && (room >= slack || x.size(1) % slack == 0);
  return usable ? x : new_image_if(true, x).copy_(x);
}

}  // namespace soundmark
