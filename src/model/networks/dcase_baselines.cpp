// The baseline systems of the DCASE 2017 and 2018 challenges.

#include <algorithm>

#include "model/networks/networks.h"

namespace soundmark {

void dcase2017_mlp(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes) {
  NodeId x = graph.flatten(input);
  for (int layer = 0; layer < 2; ++layer) x = graph.dropout(graph.relu(graph.dense(x, options.width)), 0.2);
  graph.dense(x, classes);
}

void dcase2018_cnn(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes) {
  constexpr double dropout = 0.3;
  NodeId x = graph.conv_norm_relu(input, {.filters = options.width, .kernel = {7, 7}, .bias = true});
  x = graph.dropout(graph.max_pool(x, {5, 5}), dropout);
  x = graph.conv_norm_relu(x, {.filters = 2 * options.width, .kernel = {7, 7}, .bias = true});
  // The pool spans all 100 frames of a ten-second window, and so also all those of a shorter one.
  x = graph.dropout(graph.max_pool(x, {4, std::min<Index>(100, graph.shape(x).width)}), dropout);
  graph.dense(graph.dropout(graph.relu(graph.dense(graph.flatten(x), 100)), dropout), classes);
}

}  // namespace soundmark
