#include "model/graph_edits.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/graph_builder.h"

namespace soundmark {

Graph side_by_side(const Graph& graph, Index count) {
  if (count == 1) return graph;
  Graph all;
  all.add(graph[0].name, graph[0].op, {});
  const GraphBuilder mean(all, "mean.");
  NodeId sum = -1;
  for (Index copy = 0; copy < count; ++copy) {
    const Index shift = all.size() - 1;
    for (Node node : std::span(graph.nodes()).subspan(1)) {
      for (NodeId& input : node.inputs) input += input > 0 ? shift : 0;
      all.add(copy_prefix(copy, count) + node.name, node.op, node.inputs);
    }
    sum = copy == 0 ? all.size() - 1 : mean.sum(sum, all.size() - 1);
  }
  mean.conv(sum, {.filters = all[sum].shape.channels, .depthwise = true});
  return all;
}

std::string copy_prefix(Index copy, Index count) { return count == 1 ? "" : fmt::format("network{}.", copy + 1); }

Tensors averaging_tensors(Index classes, Index count) {
  if (count == 1) return {};
  return {
      {"mean.conv.weight", Tensor::copy_of({classes, 1, 1, 1}, std::vector(classes, 1 / static_cast<float>(count)))}};
}

Graph embedding_graph(Graph graph) {
  std::set<NodeId> classified;
  for (std::set<NodeId> open = {graph.size() - 1}; !open.empty();) {
    const Node& node = graph[open.extract(std::prev(open.end())).value()];
    const auto* conv = node.as<op::Conv>();
    const bool classifies = conv ? !conv->depthwise : node.as<op::Dense>() != nullptr;
    (classifies ? classified : open).insert(node.inputs.begin(), node.inputs.end());
  }
  const GraphBuilder builder(graph, "embedding.");
  std::vector<NodeId> parts;
  for (const NodeId id : classified) parts.push_back(builder.global_average(id));
  builder.concat(parts);
  return graph;
}

}  // namespace soundmark
