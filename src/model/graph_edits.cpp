#include "model/graph_edits.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/graph_builder.h"

namespace soundmark {

Graph side_by_side(const Graph& graph, Index count) {
  const std::vector<NodeId> views = graph.views();
  if (count == 1 && views.size() == 1) return graph;
  Graph all;
  const GraphBuilder mean(all, "mean.");
  std::vector<NodeId> moved(graph.size());
  std::vector<bool> shared(graph.size());  // What comes before any weights is the same for all copies.
  std::vector<NodeId> sums(views.size());
  for (Index copy = 0; copy < count; ++copy) {
    for (NodeId id = 0; id <= views.back(); ++id) {
      Node node = graph[id];
      shared[id] = graph.weights(node).empty() && std::ranges::all_of(node.inputs, [&](NodeId i) { return shared[i]; });
      if (shared[id] && copy > 0) continue;
      for (NodeId& input : node.inputs) input = moved[input];
      moved[id] = all.add((shared[id] ? "" : copy_prefix(copy, count)) + node.name, node.op, node.inputs);
    }
    for (size_t v = 0; v < views.size(); ++v)
      sums[v] = copy == 0 ? moved[views[v]] : mean.sum(sums[v], moved[views[v]]);
  }
  for (NodeId& sum : sums) sum = mean.conv(sum, {.filters = all[sum].shape.channels, .depthwise = true});
  if (sums.size() > 1) mean.sum(sums[0], sums[1]);
  return all;
}

std::string copy_prefix(Index copy, Index count) { return count == 1 ? "" : fmt::format("network{}.", copy + 1); }

Tensors averaging_tensors(Index classes, Index count, const std::vector<float>& view_weights) {
  Tensors tensors;
  if (count == 1 && view_weights.size() == 1) return tensors;
  for (const float weight : view_weights) {
    const char* name = tensors.empty() ? "mean.conv.weight" : "mean.conv2.weight";
    tensors[name] = Tensor::copy_of({classes, 1, 1, 1}, std::vector(classes, weight / static_cast<float>(count)));
  }
  return tensors;
}

Graph embedding_graph(Graph graph) {
  const GraphBuilder builder(graph, "embedding.");
  std::vector<NodeId> parts;
  for (const NodeId id : graph.classifiers()) parts.push_back(builder.global_average(graph[id].inputs[0]));
  builder.concat(parts);
  return graph;
}

}  // namespace soundmark
