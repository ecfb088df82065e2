#include "model/joining.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/elementwise.h"
#include "model/graph_builder.h"

namespace soundmark {
namespace {

constexpr const char* joining_prefix = "mean.";

/// Where the output of `norm` starts to fade: a little above its mean square, which spares tasks of few classes.
float fading_limit(const Node& norm, const Tensors& tensors, std::span<const float> view_weights) {
  // Over the training examples, each channel has its weight as its deviation, and its bias as its mean.
  const auto squares = [&](const char* suffix) {
    return kernels::sum_of_squares(tensors.at(norm.name + suffix).values);
  };
  const double mean_square = (squares(".weight") + squares(".bias")) / static_cast<double>(norm.shape.channels);
  // The less the first view is worth, the later the second gives way to it.
  return static_cast<float>(1.25 * mean_square) * std::max(1.0F, view_weights[1] / view_weights[0]);
}

}  // namespace

Graph side_by_side(const Graph& graph, const Joining& joining) {
  const std::vector<NodeId> views = graph.views();
  if (joining.networks == 1 && views.size() == 1) return graph;
  Graph all;
  const GraphBuilder mean(all, joining_prefix);
  std::vector<NodeId> moved(graph.size());
  std::vector<bool> shared(graph.size());  // What comes before any weights is the same for all copies.
  std::vector<NodeId> sums(views.size());
  for (Index copy = 0; copy < joining.networks; ++copy) {
    for (NodeId id = 0; id <= views.back(); ++id) {
      Node node = graph[id];
      shared[id] = graph.weights(node).empty() && std::ranges::all_of(node.inputs, [&](NodeId i) { return shared[i]; });
      if (shared[id] && copy > 0) continue;
      for (NodeId& input : node.inputs) input = moved[input];
      moved[id] = all.add((shared[id] ? "" : copy_prefix(copy, joining.networks)) + node.name, node.op, node.inputs);
    }
    for (size_t v = 0; v < views.size(); ++v) {
      const NodeId logits = joining.fade && v > 0 ? mean.add(op::Fade{}, {moved[views[v]]}) : moved[views[v]];
      sums[v] = copy == 0 ? logits : mean.sum(sums[v], logits);
    }
  }
  for (NodeId& sum : sums) sum = mean.conv(sum, {.filters = all[sum].shape.channels, .depthwise = true});
  if (sums.size() > 1) mean.sum(sums[0], sums[1]);
  return all;
}

std::string copy_prefix(Index copy, Index count) { return count == 1 ? "" : fmt::format("network{}.", copy + 1); }

Model joined_model(Model model, Tensors weights, const Joining& joining, std::span<const float> view_weights) {
  model.graph = side_by_side(model.graph, joining);
  model.tensors.merge(weights);
  size_t view = 0;
  for (const Node& node : model.graph.nodes()) {
    if (!node.name.starts_with(joining_prefix)) continue;
    for (const WeightSpec& spec : model.graph.weights(node)) {
      const float value = node.as<op::Fade>() ? fading_limit(model.graph[node.inputs[0]], model.tensors, view_weights)
                                              : view_weights[view++] / static_cast<float>(joining.networks);
      model.tensors[spec.name] = Tensor::copy_of(spec.shape, std::vector(spec.size(), value));
    }
  }
  return model;
}

}  // namespace soundmark
