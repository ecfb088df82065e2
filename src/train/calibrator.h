#pragma once

#include "metrics/calibration.h"
#include "model/joining.h"
#include "train/task.h"

namespace soundmark {

/// The position of a clip's label among those of `model`, which must have it.
Index class_of(const Model& model, const Dataset& dataset, Index clip);

/// Decides how far a model is trusted, by the answers of one network on clips that it has not heard.
struct Calibrator {
  /// One for each view. Without `locations`, held-out clips may share a place with the others.
  std::vector<float> view_weights(bool locations) const;

  /// The model also learned from the held-out clips if they are an `extra_share` of its data, above 0.
  Calibration calibration(const std::vector<float>& view_weights, double extra_share) const;

  const Dataset& dataset;
  Selection held_out;  ///< May be empty.
  Index channel;
  const Model& blank;  ///< The network, with no weights but those of its input.
  Tensors weights;
  bool fade;
  const Resources& resources;
};

}  // namespace soundmark
