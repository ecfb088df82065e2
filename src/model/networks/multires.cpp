// Schindler, Lidy and Rauber's multi-temporal-resolution CNN. docs/networks.md says which details are inferred.

#include <array>

#include "model/networks/networks.h"

namespace soundmark {
namespace {

struct Layer {
  Extent kernel;
  Extent pool;
};

using Layers = std::array<Layer, 4>;
constexpr Layers frequency_layers = {{{{10, 23}, {2, 2}}, {{5, 11}, {2, 2}}, {{3, 5}, {2, 2}}, {{2, 4}, {1, 5}}}};
constexpr Layers time_layers = {{{{21, 10}, {2, 2}}, {{10, 5}, {2, 2}}, {{5, 3}, {2, 2}}, {{4, 2}, {5, 1}}}};
constexpr double slope = 0.3;
constexpr double dropout = 0.25;

NodeId conv_stack(const GraphBuilder& graph, NodeId x, const Layers& layers, Index filters) {
  for (const Layer& layer : layers) {
    // Pooling before the activation is the same function, for a quarter of the work.
    x = graph.conv(x, {.filters = filters, .kernel = layer.kernel, .bias = true});
    x = graph.leaky_relu(graph.max_pool(x, layer.pool), slope);
    filters *= 2;
  }
  return graph.flatten(x);
}

NodeId parallel_block(const GraphBuilder& graph, NodeId segment, Index width) {
  const NodeId spectral = conv_stack(graph.scope("frequency"), segment, frequency_layers, width);
  const NodeId temporal = conv_stack(graph.scope("time"), segment, time_layers, width);
  return graph.leaky_relu(graph.dense(graph.dropout(graph.concat({spectral, temporal}), dropout), 200), slope);
}

}  // namespace

void multires(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes) {
  const Index resolutions = graph.shape(input).channels;
  std::vector<NodeId> blocks;
  for (Index r = 0; r < resolutions; ++r) {
    const GraphBuilder block = graph.scope("resolution", r + 1);
    blocks.push_back(parallel_block(block, block.slice(input, Axis::channels, r, 1), options.width));
  }
  const GraphBuilder head = graph.scope("head");
  NodeId x = resolutions > 1 ? head.concat(blocks) : blocks[0];
  if (options.resolution_dropout > 0) x = head.add(op::GroupDropout{resolutions, options.resolution_dropout}, {x});
  if (resolutions > 1) x = head.dropout(head.leaky_relu(head.dense(x, 512), slope), dropout);
  head.dense(x, classes);
}

}  // namespace soundmark
