#include "model/graph.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/overloaded.h"

namespace soundmark {
namespace {

constexpr Index most_nodes = 4096;
constexpr Index most_node_values = Index{1} << 26;
constexpr Index most_values = Index{1} << 28;
constexpr Index most_parameters = Index{1} << 28;

/// The output shape of each op, from shapes that are already known to be as many as it takes.
struct ShapeRule {
  std::span<const Shape> all;

  Shape operator()(const op::Input& input) const { return input.shape; }

  Shape operator()(const op::Conv& conv) const {
    if (conv.depthwise && conv.filters != all[0].channels) throw InputError("it needs one filter for each channel");
    return {conv.filters, ceil_div(all[0].height, conv.stride.height), ceil_div(all[0].width, conv.stride.width)};
  }

  Shape operator()(const op::Pool& pool) const {
    const Extent spare{all[0].height + 2 * pool.pad.height - pool.size.height,
                       all[0].width + 2 * pool.pad.width - pool.size.width};
    if (spare.height < 0 || spare.width < 0 || 2 * pool.pad.height > pool.size.height ||
        2 * pool.pad.width > pool.size.width) {
      throw InputError(
          "a pool of {} x {} does not fit its input of {} mels x {} frames; the network needs more of them",
          pool.size.height, pool.size.width, all[0].height, all[0].width);
    }
    return {all[0].channels, spare.height / pool.stride.height + 1, spare.width / pool.stride.width + 1};
  }

  Shape operator()(const op::GroupDropout& dropout) const {
    if (all[0].channels % dropout.groups != 0 || dropout.dropped >= dropout.groups) {
      throw InputError("it cannot drop {} of {} groups", dropout.dropped, dropout.groups);
    }
    return all[0];
  }

  Shape operator()(const op::Concat& concat) const {
    Shape joined = all[0];
    for (Shape part : all.subspan(1)) {
      joined.*along(concat.axis) += part.*along(concat.axis);
      part.*along(concat.axis) = joined.*along(concat.axis);
      if (part != joined) throw InputError("its inputs differ in shape");
    }
    return joined;
  }

  Shape operator()(const op::Slice& slice) const {
    Shape part = all[0];
    if (slice.start + slice.length > part.*along(slice.axis)) throw InputError("it reaches past its input");
    part.*along(slice.axis) = slice.length;
    return part;
  }

  Shape operator()(const op::Dense& dense) const { return one_cell(dense.outputs); }
  Shape operator()(const op::Fade& /*op*/) const { return one_cell(all[0].channels); }
  Shape operator()(const op::Flatten& /*op*/) const { return {all[0].size()}; }
  Shape operator()(const op::Add& /*op*/) const { return common(); }
  Shape operator()(const op::Multiply& /*op*/) const { return common(); }
  Shape operator()(const op::CellDense& /*op*/) const { return all[0]; }
  Shape operator()(const op::BatchNorm& /*op*/) const { return all[0]; }
  Shape operator()(const op::LeakyRelu& /*op*/) const { return all[0]; }
  Shape operator()(const op::Sigmoid& /*op*/) const { return all[0]; }
  Shape operator()(const op::Centre& /*op*/) const { return all[0]; }
  Shape operator()(const op::Dropout& /*op*/) const { return all[0]; }

  Shape one_cell(Index channels) const {
    if (all[0].cells() != 1) throw InputError("its input must be flattened");
    return {channels};
  }

  Shape common() const {
    if (all[0] != all[1]) throw InputError("its inputs differ in shape");
    return all[0];
  }
};

Index padded_size(const op::Conv& conv, Shape in) {
  return in.channels * (in.height + conv.kernel.height) * (in.width + conv.kernel.width);
}

bool takes(const Node& node, Index inputs) {
  if (node.as<op::Input>()) return inputs == 0;
  if (node.as<op::Concat>()) return inputs >= 1 && inputs <= 64;
  return inputs == (node.as<op::Add>() || node.as<op::Multiply>() ? 2 : 1);
}

}  // namespace

Index WeightSpec::size() const { return std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies()); }

NodeId Graph::add(std::string name, Op op, std::vector<NodeId> inputs) {
  Node node{std::move(name), op, std::move(inputs)};
  Index parameters = parameters_;
  concerning("layer " + node.name, [&] {
    op_fields(op).check();
    if (size() == most_nodes) throw InputError("a network may have {} layers", most_nodes);
    if (std::ranges::find(nodes_, node.name, &Node::name) != nodes_.end()) throw InputError("its name is taken");
    if (nodes_.empty() != (node.as<op::Input>() != nullptr)) throw InputError("the input must come first, and once");
    if (!takes(node, std::ssize(node.inputs))) throw InputError("it cannot take {} inputs", node.inputs.size());
    std::vector<Shape> shapes;
    for (const NodeId input : node.inputs) {
      if (input < 0 || input >= size()) throw InputError("its input {} does not come before it", input);
      shapes.push_back(nodes_[input].shape);
    }
    node.shape = std::visit(ShapeRule{shapes}, op);
    if (node.shape.size() > most_node_values || values_ + node.shape.size() > most_values) {
      throw InputError("its output of {} is too large; the limits are {} values in a layer and {} in all",
                       shape_text(node.shape), most_node_values, most_values);
    }
    if (const auto* conv = node.as<op::Conv>(); conv && padded_size(*conv, shapes[0]) > most_values) {
      throw InputError("its input with the zeros around it may have {} values", most_values);
    }
    for (const WeightSpec& weight : weights(node)) parameters += weight.size();
    if (parameters > most_parameters) throw InputError("a network may have {} parameters", most_parameters);
  });
  values_ += node.shape.size();
  parameters_ = parameters;
  for (const NodeId input : node.inputs) users_[input].push_back(size());
  nodes_.push_back(std::move(node));
  users_.emplace_back();
  return size() - 1;
}

std::vector<NodeId> Graph::views() const {
  return nodes_.back().as<op::Add>() ? nodes_.back().inputs : std::vector{size() - 1};
}

std::vector<NodeId> Graph::classifiers() const {
  std::vector<NodeId> found;
  for (std::set<NodeId> open = {size() - 1}; !open.empty();) {
    const NodeId id = open.extract(std::prev(open.end())).value();
    const Node& node = nodes_[id];
    const auto* conv = node.as<op::Conv>();
    if (conv ? !conv->depthwise : node.as<op::Dense>() != nullptr) {
      found.insert(found.begin(), id);
    } else {
      open.insert(node.inputs.begin(), node.inputs.end());
    }
  }
  return found;
}

std::vector<WeightSpec> Graph::weights(const Node& node) const {
  const auto linear = [&](std::vector<Index> shape, bool bias) {
    const Index outputs = shape[0];
    std::vector<WeightSpec> specs = {{node.name + ".weight", std::move(shape)}};
    const Index fan_in = specs[0].size() / outputs;
    specs[0].spread = 1 / std::sqrt(static_cast<double>(fan_in));
    if (bias) specs.push_back({.name = node.name + ".bias", .shape = {outputs}, .spread = specs[0].spread});
    return specs;
  };
  if (const auto* conv = node.as<op::Conv>()) {
    const Index inputs = conv->depthwise ? 1 : input_shape(node).channels;
    return linear({conv->filters, inputs, conv->kernel.height, conv->kernel.width}, conv->bias);
  }
  if (const auto* dense = node.as<op::Dense>()) return linear({dense->outputs, input_shape(node).channels}, true);
  if (node.as<op::CellDense>()) return linear({node.shape.cells(), node.shape.cells()}, false);
  if (node.as<op::Fade>()) return {{node.name + ".limit", {1}, false, 1}};
  if (!node.as<op::BatchNorm>()) return {};
  const std::vector<Index> shape = {node.shape.channels};
  return {{node.name + ".weight", shape, true, 1},
          {node.name + ".bias", shape, true, 0},
          {node.name + ".running_mean", shape, false, 0},
          {node.name + ".running_var", shape, false, 1}};
}

std::vector<WeightSpec> Graph::weights() const {
  std::vector<WeightSpec> all;
  for (const Node& node : nodes_) std::ranges::move(weights(node), std::back_inserter(all));
  return all;
}

Cost Graph::cost(const Node& node) const {
  Index parameters = 0;
  for (const WeightSpec& weight : weights(node)) parameters += weight.trained ? weight.size() : 0;
  // Each parameter counts once for each place where it is applied, except that batch norm counts once in all.
  Index uses = 1;
  if (node.as<op::Conv>()) uses = node.shape.cells();
  if (node.as<op::CellDense>()) uses = node.shape.channels;
  return {parameters, parameters * uses};
}

NodeId Chain::take_sum() {
  if (!next<op::Add>()) return -1;
  const std::vector<NodeId>& terms = (*graph_)[graph_->users(last_)[0]].inputs;
  const NodeId other = terms[terms[0] == last_ ? 1 : 0];
  return other < last_ && take<op::Add>() ? other : -1;
}

Cost Graph::cost() const {
  Cost total;
  for (const Node& node : nodes_) {
    total.parameters += cost(node).parameters;
    total.macs += cost(node).macs;
  }
  return total;
}

}  // namespace soundmark
