// Jiang, Yang, Xie, Zou and Wang's dual-path CNN with band interaction. docs/networks.md says which details are
// inferred.

#include <array>

#include "base/error.h"
#include "model/networks/networks.h"

namespace soundmark {
namespace {

/// The values of the two paths.
struct Bands {
  NodeId low;
  NodeId high;
};

Bands split(const GraphBuilder& graph, NodeId x) {
  const Index half = graph.shape(x).height / 2;
  return {graph.slice(x, Axis::height, 0, half), graph.slice(x, Axis::height, half, half)};
}

NodeId join(const GraphBuilder& graph, Bands bands) { return graph.concat({bands.low, bands.high}, Axis::height); }

/// Applies `layers` to each path, with weights of its own.
template <class Layers>
Bands on_each(const GraphBuilder& graph, Bands bands, const Layers& layers) {
  return {layers(graph.scope("low"), bands.low), layers(graph.scope("high"), bands.high)};
}

NodeId two_convs(const GraphBuilder& graph, NodeId x, Index filters) {
  return graph.conv_norm_relu(graph.conv_norm_relu(x, {filters, {3, 3}}), {filters, {3, 3}});
}

Bands alpha_stage(const GraphBuilder& graph, Bands bands, Index filters, Extent pool, bool interact) {
  const Bands own = on_each(graph, bands, [&](const GraphBuilder& path, NodeId x) {
    return path.average_pool(two_convs(path, x, filters), pool);
  });
  if (!interact) return own;
  const GraphBuilder bi = graph.scope("bi");
  const Bands shared = split(bi, bi.average_pool(bi.conv_norm_relu(join(bi, bands), {filters / 4, {5, 5}}), pool));
  return {bi.concat({own.low, shared.low}), bi.concat({own.high, shared.high})};
}

Bands bi_beta(const GraphBuilder& graph, Bands bands) {
  const NodeId f = join(graph, bands);
  const NodeId attended = graph.sum(f, graph.product(f, graph.sigmoid(graph.add(op::CellDense{}, {f}))));
  return split(graph, graph.conv_norm_relu(attended, {graph.shape(f).channels, {3, 3}}));
}

NodeId bi_gamma(const GraphBuilder& graph, NodeId f) {
  const Index channels = graph.shape(f).channels;
  return graph.product(f, graph.sigmoid(graph.conv(graph.conv(f, {channels / 8}), {channels})));
}

}  // namespace

void dcnn_bi(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes) {
  if (graph.shape(input).height % 16 != 0) {
    throw InputError("dcnn-bi halves its bands four times, so front_end.n_mels = {} must be a multiple of 16",
                     graph.shape(input).height);
  }
  Bands bands =
      on_each(graph, split(graph, input), [](const GraphBuilder& path, NodeId x) { return path.batch_norm(x); });
  constexpr std::array<Extent, 3> pools = {{{2, 4}, {2, 2}, {2, 2}}};
  for (Index stage = 0; stage < 3; ++stage) {
    bands = alpha_stage(graph.scope("alpha", stage + 1), bands, options.width << stage, pools[stage], options.bi_alpha);
  }
  if (options.bi_beta) bands = bi_beta(graph.scope("bi_beta"), bands);
  const Index wide = 8 * options.width;
  bands =
      on_each(graph.scope("beta"), bands, [&](const GraphBuilder& path, NodeId x) { return two_convs(path, x, wide); });
  NodeId f = join(graph, bands);
  if (options.bi_gamma) f = bi_gamma(graph.scope("bi_gamma"), f);
  const GraphBuilder gamma = graph.scope("gamma");
  gamma.global_average(gamma.batch_norm(gamma.conv(gamma.conv_norm_relu(f, {wide}), {classes})));
}

}  // namespace soundmark
