#include "model/ops.h"

#include "base/error.h"

namespace soundmark {
namespace {

constexpr double widest = 1e6;

void add_extent(Fields& f, std::string_view name, Extent& extent, double least = 1) {
  f.add(fmt::format("{}_height", name), &extent.height, {least, widest});
  f.add(fmt::format("{}_width", name), &extent.width, {least, widest});
}

void add_axis(Fields& f, Axis& axis) { f.choice("axis", &axis, {"channels", "height", "width"}); }

template <size_t First = 0>
Op find_op(std::string_view name) {
  if constexpr (First == std::variant_size_v<Op>) {
    throw InputError("the operation '{}' is not known", name);
  } else {
    using Candidate = std::variant_alternative_t<First, Op>;
    return Candidate::name == name ? Candidate{} : find_op<First + 1>(name);
  }
}

}  // namespace

void op::Input::declare(Fields& f) {
  f.add("channels", &shape.channels, {1, widest});
  f.add("height", &shape.height, {1, widest});
  f.add("width", &shape.width, {1, widest});
}

void op::Conv::declare(Fields& f) {
  f.add("filters", &filters, {1, 16384});
  f.add("kernel_height", &kernel.height, {1, 255});
  f.add("kernel_width", &kernel.width, {1, 255});
  add_extent(f, "stride", stride);
  f.add("bias", &bias);
  f.add("depthwise", &depthwise);
}

void op::Dense::declare(Fields& f) { f.add("outputs", &outputs, {1, widest}); }

void op::BatchNorm::declare(Fields& f) { f.add("epsilon", &epsilon, {1e-12, 1}); }

void op::LeakyRelu::declare(Fields& f) { f.add("slope", &slope, {0, 1}); }

void op::Pool::declare(Fields& f) {
  f.add("average", &average);
  add_extent(f, "size", size);
  add_extent(f, "stride", stride);
  add_extent(f, "pad", pad, 0);
}

void op::Dropout::declare(Fields& f) { f.add("rate", &rate, {0, 0.99}); }

void op::GroupDropout::declare(Fields& f) {
  f.add("groups", &groups, {1, widest});
  f.add("dropped", &dropped, {0, widest});
}

void op::Concat::declare(Fields& f) { add_axis(f, axis); }

void op::Slice::declare(Fields& f) {
  add_axis(f, axis);
  f.add("start", &start, {0, widest});
  f.add("length", &length, {1, widest});
}

std::string_view op_name(const Op& op) {
  return std::visit([](const auto& kind) { return kind.name; }, op);
}

Op op_named(std::string_view name) { return find_op(name); }

Fields op_fields(Op& op) {
  return std::visit([](auto& kind) { return Fields::of(kind); }, op);
}

Index Shape::* along(Axis axis) {
  if (axis == Axis::channels) return &Shape::channels;
  return axis == Axis::height ? &Shape::height : &Shape::width;
}

std::string shape_text(Shape shape) {
  if (shape.cells() == 1) return fmt::format("{}", shape.channels);
  return fmt::format("{} x {} x {}", shape.channels, shape.height, shape.width);
}

}  // namespace soundmark
