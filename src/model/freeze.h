#pragma once

#include <vector>

#include "model/graph.h"
#include "model/tensors.h"

namespace soundmark {

/// A network for prediction only.
struct Frozen {
  Graph graph;
  Tensors tensors;
};

/// Drops the training-only ops, and folds each batch norm that follows a convolution into it.
Frozen freeze(const Graph& graph, const Tensors& tensors);

/// What a batch norm does in prediction: x * scale + shift, for each channel.
struct ChannelAffine {
  std::vector<float> scale;
  std::vector<float> shift;
};

ChannelAffine batch_norm_affine(const Node& node, const Tensors& tensors);

}  // namespace soundmark
