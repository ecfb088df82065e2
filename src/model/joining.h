// One model from networks that were trained apart.

#pragma once

#include "model/model.h"

namespace soundmark {

struct Joining {
  Index networks = 1;
  bool fade = false;  ///< Each network's second view, if it has one, passes through op::Fade.
};

/// Copies of `graph` on one input. Each view's logits are averaged over the copies, and then weighed and added. One
/// copy of a single view is `graph` itself.
Graph side_by_side(const Graph& graph, const Joining& joining);

/// What the names of a copy's nodes and tensors start with.
std::string copy_prefix(Index copy, Index count);

/// `model` with its graph side by side. `weights` are those of all copies, and each view has one of `view_weights`.
/// With fading, the first of those must be above 0.
Model joined_model(Model model, Tensors weights, const Joining& joining, std::span<const float> view_weights);

}  // namespace soundmark
