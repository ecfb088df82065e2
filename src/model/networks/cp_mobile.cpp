// CP-Mobile, in the shape of the DCASE 2024 baseline.

#include <array>

#include "model/networks/networks.h"

namespace soundmark {
namespace {

/// Channels are those of width 32.
struct Block {
  Index expanded;
  Index outputs;
  Extent stride;
};

constexpr std::array<Block, 6> blocks = {
    {{64, 32}, {64, 32}, {64, 32, {1, 2}}, {64, 56, {2, 1}}, {120, 56}, {120, 104}}};

NodeId inverted_residual(const GraphBuilder& graph, NodeId x, const Block& block) {
  const bool residual = graph.shape(x).channels == block.outputs;
  const NodeId shortcut =
      residual && block.stride != Extent{} ? graph.add(op::Pool{true, {3, 3}, block.stride, {1, 1}}, {x}) : x;
  NodeId y = graph.conv_norm_relu(x, {block.expanded});
  y = graph.conv_norm_relu(y, {.filters = block.expanded, .kernel = {3, 3}, .stride = block.stride, .depthwise = true});
  y = graph.batch_norm(graph.conv(y, {block.outputs}));
  return graph.relu(residual ? graph.sum(y, shortcut) : y);
}

}  // namespace

void cp_mobile(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes) {
  const auto scaled = [&](Index channels) { return ceil_div(channels * options.width, 32); };
  const GraphBuilder stem = graph.scope("stem");
  NodeId x = stem.conv_norm_relu(input, {scaled(8), {3, 3}, {2, 2}});
  x = stem.conv_norm_relu(x, {scaled(32), {3, 3}, {2, 2}});
  Index number = 0;
  for (const Block& block : blocks) {
    x = inverted_residual(graph.scope("block", ++number), x,
                          {scaled(block.expanded), scaled(block.outputs), block.stride});
  }
  const GraphBuilder head = graph.scope("head");
  head.global_average(head.batch_norm(head.conv(x, {classes})));
}

}  // namespace soundmark
