// The runtime's kernels, with their gradients, in place of ATen's.

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include <map>

#include "base/text.h"
#include "kernels/gradients.h"
#include "kernels/product.h"
#include "runtime/conv_geometry.h"
#include "train/backend.h"
#include "train/cpu/conv_training.h"
#include "train/cpu/images.h"
#include "train/cpu/stack_training.h"
#include "train/custom_gradient.h"

namespace soundmark {
namespace {

/// The gradient before the activation, and its sum for each channel, which is the bias's.
std::pair<at::Tensor, at::Tensor> through_activation(const at::Tensor& gradient, const at::Tensor& out, float slope) {
  const at::Tensor given = channels_adjacent(gradient);
  const at::Tensor before = new_image_if(true, out);
  const Shards shards(out.size(0));
  const at::Tensor sums = at::zeros({shards.size(), Scratch::room(out.size(1))});
  shards.run([&](const Shard& shard) {
    kernels::leaky_gradient(image_of(given, shard), image_of(out, shard), slope, image_of(before, shard),
                            floats(sums) + shard.number * sums.size(1));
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
    if (ConvTraining* training = training_for(block, x.size(0), shape_of(x)))
      return run_conv(*training, block, x, weight, bias);
    if (block.pool == Extent{}) return Backend::conv(block, x, weight, bias);
    return activate(pool({false, block.pool, block.pool}, conv({block.conv}, x, weight, bias)), block.slope);
  }

  at::Tensor norm(const NormBlock& block, const at::Tensor& x, const NormWeights& weights, const at::Tensor& addend,
                  bool training) override {
    return training ? train_norm(block, x, weights, addend) : Backend::norm(block, x, weights, addend, training);
  }

  at::Tensor stack(std::span<const Unit> units, const at::Tensor& x, bool training) override {
    std::vector<ConvTraining*> convs;
    Shape shape = shape_of(x);
    for (const Unit& unit : units) {
      convs.push_back(training_for({unit.conv}, x.size(0), shape));
      shape = pooled(ConvGeometry(unit.conv, shape).out, unit.norm.pool);
    }
    if (!training || std::ranges::count(convs, nullptr) > 0) return Backend::stack(units, x, training);
    return train_stack(units, convs, x);
  }

  // It is a depthwise convolution with equal weights, which is several times quicker than ATen's pool.
  at::Tensor pool(const op::Pool& pool, const at::Tensor& x) override {
    if (!pool.average || pool.size != Extent{3, 3} || pool.pad != Extent{1, 1}) return Backend::pool(pool, x);
    return conv({{x.size(1), pool.size, pool.stride, false, true}}, x,
                at::full({x.size(1), 1, 3, 3}, 1.0 / 9, at::kFloat), {});
  }

  at::Tensor mix_cells(const at::Tensor& x, const at::Tensor& weight) override {
    return dense(x.reshape({-1, weight.size(0)}), weight, at::zeros({weight.size(0)}))
        .view(x.sizes())
        .contiguous(at::MemoryFormat::ChannelsLast);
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
  ConvTraining* training_for(const ConvBlock& block, Index count, Shape in) {
    const op::Conv& conv = block.conv;
    const std::array<Index, 12> key = {count,
                                       in.channels,
                                       in.height,
                                       in.width,
                                       conv.filters,
                                       conv.kernel.height,
                                       conv.kernel.width,
                                       conv.stride.height,
                                       conv.stride.width,
                                       conv.depthwise ? 1 : 0,
                                       block.pool.height,
                                       block.pool.width};
    const auto [place, fresh] = trainings_.try_emplace(key);
    std::unique_ptr<ConvTraining>& training = place->second;
    if (!fresh) return training.get();
    const ConvGeometry geometry(conv, in);
    if (!conv.depthwise) training = tiled_training(geometry, block.pool, count);
    if (training || block.pool != Extent{}) return training.get();
    if (!conv.depthwise) training = direct_training(geometry);
    if (conv.depthwise && conv.kernel == Extent{3, 3}) training = depthwise_training(geometry);
    return training.get();
  }

  static at::Tensor run_conv(ConvTraining& training, const ConvBlock& block, const at::Tensor& x,
                             const at::Tensor& weight, const at::Tensor& bias) {
    const auto slope = static_cast<float>(block.slope);
    const at::Tensor in = channels_adjacent(x);
    const at::Tensor out = new_image(x.size(0), pooled(ConvGeometry(block.conv, shape_of(x)).out, block.pool));
    const at::Tensor winners = new_image_if(block.pool != Extent{}, out);
    const Shards shards(x.size(0));
    training.start_forward(floats(weight));
    shards.run_in_parts(training.part_size(), false, [&](const Shard& part, const Shard& /*next*/) {
      training.forward(image_of(in, part), image_of(out, part),
                       {floats(bias), slope, block.pool.height, block.pool.width, false, image_of(winners, part).data});
    });

    const auto backward = [=, &training, to_input = x.requires_grad()](const at::Tensor& gradient) {
      std::vector<at::Tensor> to = {new_image_if(to_input, in), at::empty_like(weight), {}};
      at::Tensor before;
      std::tie(before, to[2]) = bias.defined() || slope != 1 ? through_activation(gradient, out, slope)
                                                             : std::pair(packed_with_slack(gradient), at::Tensor());
      training.start_backward(floats(weight), shards.size(), to_input);
      shards.run_in_parts(training.part_size(), false, [&](const Shard& part, const Shard& /*next*/) {
        training.backward(part.number, image_of(in, part),
                          {image_of(before, part), image_of(winners, part).data, block.pool}, image_of(to[0], part));
      });
      training.finish_backward(floats(to[1]));
      return to;
    };
    return with_gradient(out, {x, weight, bias}, backward);
  }

  std::map<std::array<Index, 12>, std::unique_ptr<ConvTraining>> trainings_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace soundmark
