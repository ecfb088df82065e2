#include "train/backend.h"

#include <ATen/Parallel.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>

#include "base/error.h"
#include "train/cpu/loops.h"

namespace soundmark {

at::Tensor activate(const at::Tensor& x, double slope) {
  if (slope == 1) return x;
  return slope == 0 ? x.relu() : at::leaky_relu(x, slope);
}

at::Tensor Backend::conv(const ConvBlock& block, const at::Tensor& x, const at::Tensor& weight,
                         const at::Tensor& bias) {
  const op::Conv& conv = block.conv;
  const Extent odd{1 - conv.kernel.height % 2, 1 - conv.kernel.width % 2};
  const at::Tensor padded = odd == Extent{0, 0} ? x : at::constant_pad_nd(x, {0, odd.width, 0, odd.height});
  const at::Tensor sums =
      at::conv2d(padded, weight, bias, {conv.stride.height, conv.stride.width},
                 {conv.pad_before().height, conv.pad_before().width}, {1, 1}, conv.depthwise ? conv.filters : 1);
  return activate(pool({false, block.pool, block.pool}, sums), block.slope);
}

at::Tensor Backend::norm(const NormBlock& block, const at::Tensor& x, const NormWeights& weights,
                         const at::Tensor& addend, bool training) {
  const at::Tensor normal = at::batch_norm(x, weights.weight, weights.bias, weights.running_mean, weights.running_var,
                                           training, norm_momentum, block.epsilon, true);
  return pool({true, block.pool, block.pool}, activate(addend.defined() ? normal + addend : normal, block.slope));
}

at::Tensor Backend::stack(std::span<const Unit> units, const at::Tensor& x, bool training) {
  at::Tensor y = x;
  for (const Unit& unit : units)
    y = norm(unit.norm, conv({unit.conv}, y, unit.kernel, {}), unit.weights, unit.addend, training);
  return y;
}

at::Tensor Backend::mix_cells(const at::Tensor& x, const at::Tensor& weight) {
  const at::Tensor cells = x.permute({0, 2, 3, 1});
  return weight.expand({cells.size(0), -1, -1}).bmm(cells.flatten(1, 2)).view(cells.sizes()).permute({0, 3, 1, 2});
}

at::Tensor Backend::pool(const op::Pool& pool, const at::Tensor& x) {
  if (pool.is_tiling() && pool.size == Extent{}) return x;
  if (pool.is_tiling() && pool.average && pool.size == Extent{x.size(2), x.size(3)}) return x.mean({2, 3}, true);
  const std::array size = {pool.size.height, pool.size.width};
  const std::array stride = {pool.stride.height, pool.stride.width};
  const std::array pad = {pool.pad.height, pool.pad.width};
  if (!pool.average) return at::max_pool2d(x, size, stride, pad);
  // With its own padding, LibTorch 2.11's CUDA kernel for channels-last images gives a wrong gradient.
  const bool padded = pool.pad != Extent{0, 0};
  return at::avg_pool2d(padded ? at::constant_pad_nd(x, {pad[1], pad[1], pad[0], pad[0]}) : x, size, stride);
}

at::Tensor Backend::dense(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  return at::linear(x, weight, bias);
}

at::Tensor Backend::uniform(const at::Tensor& keys, Index salt, Index count) {
  const at::Tensor out = at::empty({keys.size(0), count});
  const auto* key = keys.const_data_ptr<int64_t>();
  auto* values = out.data_ptr<float>();
  at::parallel_for(0, keys.size(0), 1 + 8192 / count, [&](Index begin, Index end) {
    for (Index n = begin; n < end; ++n) fill_uniform(key[n], salt, {values + n * count, static_cast<size_t>(count)});
  });
  return out;
}

void Backend::update(const Update& update, const FlatState& state) {
  const auto floats = [](const at::Tensor& tensor, Index from) { return tensor.data_ptr<float>() + from; };
  at::parallel_for(0, state.weights.numel(), 1 << 14, [&](Index begin, Index end) {
    update_run(update, end - begin, floats(state.gradients, begin), floats(state.weights, begin),
               floats(state.means, begin), floats(state.squares, begin));
  });
}

std::unique_ptr<Backend> make_backend(const DeviceChoice& choice, Index local_rank) {
  if (choice.kind != DeviceChoice::Kind::cpu) {
    std::string why_not;
    if (auto backend = make_cuda_backend(choice, local_rank, why_not)) return backend;
    if (choice.kind == DeviceChoice::Kind::cuda)
      throw Error("--device cuda: {}. To train without one, give --device cpu", why_not);
  }
  return choice.plain ? std::make_unique<Backend>() : make_cpu_backend();
}

}  // namespace soundmark
