// Graphs that are made from other graphs.

#pragma once

#include "model/graph.h"
#include "model/tensors.h"

namespace soundmark {

/// `count` copies of `graph` on one input. Each view's logits are averaged over the copies, and then weighed and added.
/// One copy of a single view is `graph` itself.
Graph side_by_side(const Graph& graph, Index count);

/// What the names of a copy's nodes and tensors start with.
std::string copy_prefix(Index copy, Index count);

/// The tensors that do the averaging, with a weight for each view.
Tensors averaging_tensors(Index classes, Index count, const std::vector<float>& view_weights);

/// `graph` with another output: what its last layers classify, averaged over the cells.
Graph embedding_graph(Graph graph);

}  // namespace soundmark
