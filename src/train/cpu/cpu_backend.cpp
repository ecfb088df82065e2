// The runtime's kernels, with their gradients, in place of ATen's.

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <map>
#include <mutex>

#include "base/text.h"
#include "kernels/gradients.h"
#include "kernels/product.h"
#include "runtime/conv_geometry.h"
#include "train/backend.h"
#include "train/cpu/conv_training.h"
#include "train/cpu/norm_training.h"
#include "train/cpu/shards.h"
#include "train/custom_gradient.h"

namespace soundmark {
namespace {

using kernels::Image;

/// The floats past a tensor's end that a product may read.
constexpr Index slack = 16;

float* floats(const at::Tensor& tensor) { return tensor.defined() ? tensor.data_ptr<float>() : nullptr; }

Shape shape_of(const at::Tensor& x) { return {x.size(1), x.size(2), x.size(3)}; }

Image image_of(const at::Tensor& x) {
  if (!x.defined()) return {};
  if (x.is_contiguous(at::MemoryFormat::ChannelsLast)) return packed_image(floats(x), x.size(0), shape_of(x));
  return {floats(x), x.size(0), x.size(2), x.size(3), x.size(1), x.stride(0), x.stride(2), x.stride(3)};
}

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

at::Tensor new_image(Index count, Shape shape) {
  return recycled_floats(count * shape.size() + slack)
      .as_strided_({count, shape.channels, shape.height, shape.width},
                   {shape.size(), 1, shape.width * shape.channels, shape.channels});
}

at::Tensor new_image_if(bool wanted, const at::Tensor& like) {
  return wanted ? new_image(like.size(0), shape_of(like)) : at::Tensor();
}

/// The values of `x` without its history, copied only if its channels are not adjacent.
at::Tensor channels_adjacent(const at::Tensor& x) {
  if (!x.defined()) return x;
  return x.size(1) == 1 || x.stride(1) == 1 ? x.detach() : new_image_if(true, x).copy_(x.detach());
}

/// The same for a right operand of a product.
at::Tensor packed_with_slack(const at::Tensor& x) {
  const auto room = static_cast<Index>(x.storage().nbytes() / sizeof(float)) - x.storage_offset() - x.numel();
  const bool usable = x.is_contiguous(at::MemoryFormat::ChannelsLast) && (room >= slack || x.size(1) % slack == 0);
  return usable ? x : new_image_if(true, x).copy_(x);
}

/// The gradient before the activation, and its sum for each channel, which is the bias's.
std::pair<at::Tensor, at::Tensor> through_activation(const at::Tensor& gradient, const at::Tensor& out, float slope) {
  const at::Tensor given = channels_adjacent(gradient);
  const at::Tensor before = new_image_if(true, out);
  const Shards shards(out.size(0));
  const at::Tensor sums = at::zeros({shards.size(), Scratch::room(out.size(1))});
  shards.run([&](const Shard& shard) {
    const auto own = [&](const at::Tensor& x) { return image_of(x).samples(shard.first, shard.count); };
    kernels::leaky_gradient(own(given), own(out), slope, own(before), floats(sums) + shard.number * sums.size(1));
  });
  return {before, sums.sum(0).narrow(0, 0, out.size(1))};
}

/// a b, for an `a` with any strides. MKL, which ATen would call, is slow on processors that are not Intel's.
at::Tensor tuned_product(const at::Tensor& a, const at::Tensor& b) {
  const Index panel = kernels::panel_width(false);
  const Index columns = b.size(1);
  const at::Tensor right = packed_with_slack(b.unsqueeze(2).unsqueeze(3));
  const at::Tensor out = at::empty({a.size(0), columns});
  const bool by_rows = a.size(0) > columns;
  Shards(by_rows ? a.size(0) : ceil_div(columns, panel)).run([&](const Shard& shard) {
    const Index row = by_rows ? shard.first : 0;
    const Index column = by_rows ? 0 : shard.first * panel;
    kernels::multiply({.rows = by_rows ? shard.count : a.size(0),
                       .depth = a.size(1),
                       .columns = by_rows ? columns : std::min(shard.count * panel, columns - column),
                       .a = {floats(a) + row * a.stride(0), a.stride(0), a.stride(1)},
                       .b = {floats(right) + column, columns, panel},
                       .c = {floats(out) + row * columns + column, columns}});
  });
  return out;
}

class CpuBackend : public Backend {
 public:
  std::string name() const override { return "the CPU with " + counted(at::get_num_threads(), "thread"); }

  at::Tensor conv(const ConvBlock& block, const at::Tensor& x, const at::Tensor& weight,
                  const at::Tensor& bias) override {
    if (ConvTraining* training = training_for(block, x)) return run_conv(*training, block, x, weight, bias);
    if (block.pool == Extent{}) return Backend::conv(block, x, weight, bias);
    return activate(pool({false, block.pool, block.pool}, conv({block.conv}, x, weight, bias)), block.slope);
  }

  at::Tensor norm(const NormBlock& block, const at::Tensor& x, const NormWeights& weights, const at::Tensor& addend,
                  bool training) override {
    if (!training) return Backend::norm(block, x, weights, addend, training);
    const at::Tensor in = channels_adjacent(x);
    const at::Tensor added = channels_adjacent(addend);
    const at::Tensor out =
        new_image(x.size(0), {x.size(1), x.size(2) / block.pool.height, x.size(3) / block.pool.width});
    NormTraining norm({.x = image_of(in),
                       .addend = image_of(added),
                       .slope = static_cast<float>(block.slope),
                       .pool_height = block.pool.height,
                       .pool_width = block.pool.width});
    norm.forward(floats(weights.weight), floats(weights.bias), static_cast<float>(block.epsilon),
                 floats(weights.running_mean), floats(weights.running_var), image_of(out));
    const bool to_input = x.requires_grad() || addend.defined();
    return with_gradient(out, {x, weights.weight, weights.bias, addend}, [=](const at::Tensor& gradient) {
      std::vector<at::Tensor> to = {new_image_if(to_input, in), at::empty({in.size(1)}), at::empty({in.size(1)}),
                                    new_image_if(added.defined(), in)};
      norm.backward(image_of(channels_adjacent(gradient)), floats(to[1]), floats(to[2]), image_of(to[0]),
                    image_of(to[3]));
      return to;
    });
  }

  // The weights, which are the largest operand, are never transposed.
  at::Tensor dense(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) override {
    const at::Tensor in = x.detach();
    const at::Tensor matrix = weight.detach();
    const at::Tensor out = tuned_product(matrix, in.t()).t().contiguous().add_(bias.detach());
    return with_gradient(out, {x, weight, bias}, [=, to_input = x.requires_grad()](const at::Tensor& gradient) {
      return std::vector<at::Tensor>{to_input ? tuned_product(gradient, matrix) : at::Tensor(),
                                     tuned_product(gradient.t(), in), gradient.sum(0)};
    });
  }

  at::Tensor product(const at::Tensor& a, const at::Tensor& b) override { return tuned_product(a, b); }

 private:
  /// Null if the block has no tuned form as a whole.
  ConvTraining* training_for(const ConvBlock& block, const at::Tensor& x) {
    const op::Conv& conv = block.conv;
    const std::array<Index, 12> key = {
        x.size(0),          x.size(1),         x.size(2),          x.size(3),         conv.filters,
        conv.kernel.height, conv.kernel.width, conv.stride.height, conv.stride.width, conv.depthwise ? 1 : 0,
        block.pool.height,  block.pool.width};
    const auto [place, fresh] = trainings_.try_emplace(key);
    std::unique_ptr<ConvTraining>& training = place->second;
    if (!fresh) return training.get();
    const ConvGeometry geometry(conv, shape_of(x));
    if (!conv.depthwise) training = tiled_training(geometry, block.pool, x.size(0));
    if (training || block.pool != Extent{}) return training.get();
    if (!conv.depthwise) training = direct_training(geometry);
    if (conv.depthwise && conv.kernel == Extent{3, 3}) training = depthwise_training(geometry);
    return training.get();
  }

  static at::Tensor run_conv(ConvTraining& training, const ConvBlock& block, const at::Tensor& x,
                             const at::Tensor& weight, const at::Tensor& bias) {
    const Shape sums = ConvGeometry(block.conv, shape_of(x)).out;
    const auto slope = static_cast<float>(block.slope);
    const at::Tensor in = channels_adjacent(x);
    const at::Tensor out =
        new_image(x.size(0), {sums.channels, sums.height / block.pool.height, sums.width / block.pool.width});
    const at::Tensor winners = new_image_if(block.pool != Extent{}, out);
    training.forward(floats(weight), image_of(in), image_of(out),
                     {floats(bias), slope, block.pool.height, block.pool.width, false, floats(winners)});
    const bool finished = bias.defined() || slope != 1;
    return with_gradient(
        out, {x, weight, bias}, [=, &training, to_input = x.requires_grad()](const at::Tensor& gradient) {
          const auto [before, to_bias] = finished ? through_activation(gradient, out, slope)
                                                  : std::pair(packed_with_slack(gradient), at::Tensor());
          std::vector<at::Tensor> to = {new_image_if(to_input, in), at::empty_like(weight), to_bias};
          training.backward(floats(weight), image_of(in), {image_of(before), floats(winners), block.pool},
                            floats(to[1]), image_of(to[0]));
          return to;
        });
  }

  std::map<std::array<Index, 12>, std::unique_ptr<ConvTraining>> trainings_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace soundmark
