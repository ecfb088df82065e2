#pragma once

#include <string>
#include <utility>

#include "model/graph.h"

namespace soundmark {

/// Adds nodes to a graph and names them after their scope and kind, such as `low.conv` and `low.conv2`.
class GraphBuilder {
 public:
  explicit GraphBuilder(Graph& graph, std::string prefix = {}) : graph_(&graph), prefix_(std::move(prefix)) {}

  GraphBuilder scope(std::string_view name) const;
  GraphBuilder scope(std::string_view name, Index number) const;
  Shape shape(NodeId x) const { return (*graph_)[x].shape; }

  NodeId add(const Op& op, std::vector<NodeId> inputs) const;

  NodeId conv(NodeId x, const op::Conv& conv) const { return add(conv, {x}); }
  NodeId dense(NodeId x, Index outputs) const { return add(op::Dense{outputs}, {x}); }
  NodeId batch_norm(NodeId x) const { return add(op::BatchNorm{}, {x}); }
  NodeId leaky_relu(NodeId x, double slope) const { return add(op::LeakyRelu{slope}, {x}); }
  NodeId relu(NodeId x) const { return leaky_relu(x, 0); }
  NodeId sigmoid(NodeId x) const { return add(op::Sigmoid{}, {x}); }
  NodeId dropout(NodeId x, double rate) const { return add(op::Dropout{rate}, {x}); }
  NodeId flatten(NodeId x) const { return add(op::Flatten{}, {x}); }
  NodeId sum(NodeId a, NodeId b) const { return add(op::Add{}, {a, b}); }
  NodeId product(NodeId a, NodeId b) const { return add(op::Multiply{}, {a, b}); }
  NodeId max_pool(NodeId x, Extent size) const { return add(op::Pool{false, size, size}, {x}); }
  NodeId average_pool(NodeId x, Extent size) const { return add(op::Pool{true, size, size}, {x}); }
  NodeId global_average(NodeId x) const { return average_pool(x, {shape(x).height, shape(x).width}); }
  NodeId concat(std::vector<NodeId> parts, Axis axis = Axis::channels) const {
    return add(op::Concat{axis}, std::move(parts));
  }
  NodeId slice(NodeId x, Axis axis, Index start, Index length) const {
    return add(op::Slice{axis, start, length}, {x});
  }

  /// The usual unit: convolution, batch norm, ReLU.
  NodeId conv_norm_relu(NodeId x, const op::Conv& op) const { return relu(batch_norm(conv(x, op))); }

 private:
  Graph* graph_;
  std::string prefix_;
};

}  // namespace soundmark
