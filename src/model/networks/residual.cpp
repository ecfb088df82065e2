// The networks of the default recipe. Dense 3x3 layers run several times nearer a processor's peak than depthwise ones,
// and the 1x1 residual after each adds depth without widening what a cell hears.

#include "model/networks/networks.h"

namespace soundmark {
namespace {

NodeId stage(const GraphBuilder& graph, NodeId x, Index filters) {
  x = graph.conv_norm_relu(x, {filters, {3, 3}});
  return graph.relu(graph.sum(graph.batch_norm(graph.conv(x, {filters})), x));
}

NodeId head(const GraphBuilder& graph, NodeId x, Index filters, Index classes) {
  return graph.batch_norm(graph.conv(graph.conv_norm_relu(x, {filters}), {classes}));
}

NodeId residual_logits(const GraphBuilder& graph, NodeId x, Index width, Index classes) {
  x = graph.scope("stem").conv_norm_relu(x, {width / 2, {3, 3}, {2, 2}});
  for (Index number = 1; number <= 3; ++number) {
    const GraphBuilder own = graph.scope("stage", number);
    x = stage(own, number > 1 ? own.average_pool(x, {2, 2}) : x, number * width);
  }
  const GraphBuilder last = graph.scope("head");
  return last.global_average(head(last, x, 6 * width, classes));
}

}  // namespace

void residual(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes) {
  residual_logits(graph, input, options.width, classes);
}

// Given the steady spectrum, a network knows the training locations by it and learns little else. So one view gets
// only what changes within the segment, and the other only what does not.
void two_views(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes) {
  const GraphBuilder texture = graph.scope("texture");
  const NodeId first = residual_logits(texture, texture.add(op::Centre{}, {input}), options.width, classes);
  const GraphBuilder spectrum = graph.scope("spectrum");
  const NodeId steady = spectrum.flatten(spectrum.average_pool(input, {1, graph.shape(input).width}));
  graph.sum(first, head(spectrum, steady, 8 * options.width, classes));
}

}  // namespace soundmark
