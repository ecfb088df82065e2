#include "train/cpu/stack_training.h"

#include <ATen/ops/empty_like.h>

#include "kernels/elementwise.h"
#include "kernels/errands.h"
#include "train/cpu/images.h"
#include "train/cpu/norm_training.h"
#include "train/custom_gradient.h"

namespace soundmark {
namespace {

using kernels::Image;

/// A norm with the tensors that it reads.
struct Norm : NormTraining {
  Norm(const NormBlock& norm_block, const at::Tensor& in, NormWeights norm_weights, const at::Tensor& added)
      : NormTraining({.x = image_of(in),
                      .addend = image_of(added),
                      .slope = static_cast<float>(norm_block.slope),
                      .pool_height = norm_block.pool.height,
                      .pool_width = norm_block.pool.width}),
        block(norm_block),
        x(in),
        weights(std::move(norm_weights)),
        addend(added) {}

  Shape out_shape() const { return pooled(shape_of(x), block.pool); }

  void settle() {
    NormTraining::settle(floats(weights.weight), floats(weights.bias), static_cast<float>(block.epsilon),
                         floats(weights.running_mean), floats(weights.running_var));
  }

  at::Tensor output(bool backwards) const {
    const at::Tensor out = new_image(x.size(0), out_shape());
    Shards(x.size(0)).run_in_parts(1, backwards,
                                   [&](const Shard& part, const Shard& /*next*/) { apply(part, image_of(out, part)); });
    return out;
  }

  /// Valid until the calling thread asks any norm again.
  Image passing_output(const Shard& part) const {
    thread_local Buffer memory;
    const Image out = image_in(memory, part.count, out_shape());
    apply(part, out);
    return out;
  }

  void measure_whole_gradient(const at::Tensor& gradient) {
    Shards(x.size(0)).run_in_parts(
        1, true, [&](const Shard& part, const Shard& /*next*/) { measure_gradient(part, image_of(gradient, part)); });
  }

  /// Those of the weight and the bias, and room for that of the addend.
  std::vector<at::Tensor> settle_gradients() {
    std::vector<at::Tensor> to = {at::empty_like(weights.weight), at::empty_like(weights.bias),
                                  new_image_if(addend.defined(), x)};
    settle_gradient(floats(to[0]), floats(to[1]));
    return to;
  }

  NormBlock block;
  at::Tensor x;
  NormWeights weights;
  at::Tensor addend;
};

/// Passes over the batch change direction, so that each begins with what the last has left in the cache.
class Stack {
 public:
  /// Runs the forward pass.
  Stack(std::span<const Unit> units, std::span<ConvTraining* const> convs, const at::Tensor& x)
      : x_(channels_adjacent(x)), to_input_(x.requires_grad()), shards_(x.size(0)) {
    for (size_t k = 0; k < units.size(); ++k) {
      const Unit& unit = units[k];
      const Shape sums = ConvGeometry(unit.conv, k == 0 ? shape_of(x) : layers_.back().norm.out_shape()).out;
      layers_.push_back({convs[k],
                         unit.kernel,
                         {unit.norm, new_image(x.size(0), sums), unit.weights, channels_adjacent(unit.addend)},
                         unit.addend.is_same(x)});
      forward(layers_.back());
    }
  }

  at::Tensor output() const { return layers_.back().norm.output(layers_.size() % 2 == 1); }

  /// The input's, and then for each unit those of its kernel, weight, bias and addend.
  std::vector<at::Tensor> backward(const at::Tensor& given) {
    std::vector<at::Tensor> to;
    at::Tensor gradient = channels_adjacent(given);
    layers_.back().norm.measure_whole_gradient(gradient);
    for (bool backwards = false; !layers_.empty(); layers_.pop_back(), backwards = !backwards) {
      const std::vector<at::Tensor> own = backward_last(gradient, backwards);
      to.insert(to.begin(), own.begin(), own.end());
    }
    to.insert(to.begin(), gradient);
    return to;
  }

 private:
  struct Layer {
    ConvTraining* conv;
    at::Tensor kernel;
    Norm norm;
    bool adds_input;
  };

  /// What the last layer's input is, or is made from.
  const at::Tensor& source() const { return layers_.size() == 1 ? x_ : layers_.end()[-2].norm.x; }

  Image input(const Shard& part) const {
    return layers_.size() == 1 ? image_of(x_, part) : layers_.end()[-2].norm.passing_output(part);
  }

  void forward(Layer& layer) const {
    layer.conv->start_forward(floats(layer.kernel));
    shards_.run_in_parts(layer.conv->part_size(), layers_.size() % 2 == 0, [&](const Shard& part, const Shard& next) {
      kernels::fetch_meanwhile({image_of(layer.norm.x, next), image_of(source(), next)});
      layer.conv->forward(input(part), image_of(layer.norm.x, part), {});
      layer.norm.measure(part);
    });
    layer.norm.settle();
  }

  /// Where it fits, it replaces the last layer's sums, which are then in the cache and no longer needed.
  at::Tensor room_for_input_gradient(const Norm* before) const {
    if (!before && !to_input_) return {};
    const Shape shape = before ? before->out_shape() : shape_of(x_);
    return shape == shape_of(layers_.back().norm.x) ? layers_.back().norm.x : new_image(x_.size(0), shape);
  }

  /// Replaces `gradient` by that of the last layer's input, and measures that for the layer before.
  std::vector<at::Tensor> backward_last(at::Tensor& gradient, bool backwards) {
    Layer& layer = layers_.back();
    Norm* before = layers_.size() > 1 ? &layers_.end()[-2].norm : nullptr;
    std::vector<at::Tensor> to = layer.norm.settle_gradients();
    const at::Tensor to_addend = to.back();
    // Autograd would add the input's two gradients in a pass of its own.
    if (layer.adds_input && !shortcut_.defined()) shortcut_ = std::exchange(to.back(), {});
    const at::Tensor to_input = room_for_input_gradient(before);
    const at::Tensor fresh = to_input.is_same(layer.norm.x) ? at::Tensor() : to_input;

    layer.conv->start_backward(floats(layer.kernel), shards_.size(), to_input.defined());
    shards_.run_in_parts(layer.conv->part_size(), backwards, [&](const Shard& part, const Shard& next) {
      kernels::fetch_meanwhile(
          {image_of(fresh, next), image_of(source(), next), image_of(layer.norm.x, next), image_of(gradient, next)});
      thread_local Buffer memory;
      const Image sums = image_in(memory, part.count, shape_of(layer.norm.x));
      const Image passed = image_of(to_input, part);
      layer.norm.apply_gradient(part, image_of(gradient, part), sums, image_of(to_addend, part));
      layer.conv->backward(part.number, input(part), {sums}, passed);
      if (before) before->measure_gradient(part, passed);
      if (!before && passed.data && shortcut_.defined()) kernels::add(passed, image_of(shortcut_, part), passed);
    });
    layer.conv->finish_backward(floats(*to.insert(to.begin(), at::empty_like(layer.kernel))));
    gradient = to_input;
    return to;
  }

  at::Tensor x_;
  bool to_input_;
  Shards shards_;
  std::vector<Layer> layers_;
  at::Tensor shortcut_;
};

}  // namespace

at::Tensor train_norm(const NormBlock& block, const at::Tensor& x, const NormWeights& weights,
                      const at::Tensor& addend) {
  const auto norm = std::make_shared<Norm>(block, channels_adjacent(x), weights, channels_adjacent(addend));
  const Shards shards(x.size(0));
  shards.run([&](const Shard& part) { norm->measure(part); });
  norm->settle();

  const auto backward = [=, to_input = x.requires_grad() || addend.defined()](const at::Tensor& given) {
    const at::Tensor gradient = channels_adjacent(given);
    norm->measure_whole_gradient(gradient);
    std::vector<at::Tensor> to = norm->settle_gradients();
    to.push_back(new_image_if(to_input, norm->x));
    if (!to_input) return to;
    shards.run([&](const Shard& part) {
      norm->apply_gradient(part, image_of(gradient, part), image_of(to[3], part), image_of(to[2], part));
    });
    return to;
  };
  return with_gradient(norm->output(true), {weights.weight, weights.bias, addend, x}, backward);
}

at::Tensor train_stack(std::span<const Unit> units, std::span<ConvTraining* const> convs, const at::Tensor& x) {
  const auto stack = std::make_shared<Stack>(units, convs, x);
  std::vector<at::Tensor> inputs = {x};
  for (const Unit& unit : units)
    inputs.insert(inputs.end(), {unit.kernel, unit.weights.weight, unit.weights.bias, unit.addend});
  return with_gradient(stack->output(), inputs,
                       [stack](const at::Tensor& gradient) { return stack->backward(gradient); });
}

}  // namespace soundmark
