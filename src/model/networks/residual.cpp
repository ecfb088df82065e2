// The network of the default recipe. Dense 3x3 layers run several times nearer a processor's peak than depthwise ones,
// and the 1x1 residual after each adds depth without widening what a cell hears.

#include "model/networks/networks.h"

namespace soundmark {
namespace {

NodeId stage(const GraphBuilder& graph, NodeId x, Index filters) {
  x = graph.conv_norm_relu(x, {filters, {3, 3}});
  return graph.relu(graph.sum(graph.batch_norm(graph.conv(x, {filters})), x));
}

}  // namespace

void residual(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes) {
  NodeId x = graph.scope("stem").conv_norm_relu(input, {options.width / 2, {3, 3}, {2, 2}});
  for (Index number = 1; number <= 3; ++number) {
    const GraphBuilder own = graph.scope("stage", number);
    x = stage(own, number > 1 ? own.average_pool(x, {2, 2}) : x, number * options.width);
  }
  const GraphBuilder head = graph.scope("head");
  head.global_average(head.batch_norm(head.conv(head.conv_norm_relu(x, {6 * options.width}), {classes})));
}

}  // namespace soundmark
