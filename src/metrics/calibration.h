#pragma once

#include <vector>

#include "model/model.h"

namespace soundmark {

/// What an uncalibrated network said of a clip at a location that it was not trained on.
struct HeldOutClip {
  Index truth = 0;
  std::vector<std::vector<float>> windows;  ///< The probabilities for each.
};

/// The weights of the texture's and the spectrum's logits, from what each view alone said of the same clips. The
/// greater is 1. There may be no clips. Without `locations`, they may share a place with those of training.
std::vector<float> weigh_views(const std::vector<HeldOutClip>& texture, const std::vector<HeldOutClip>& spectrum,
                               bool locations);

/// The share of answers at or above the threshold that should be right.
constexpr double wanted_precision = 0.9;

/// The temperature with the lowest log loss, and the lowest threshold, from a half up, at which the calibrated
/// probabilities promise `wanted_precision`. There must be a clip, and each must have a window.
Calibration fit_calibration(const std::vector<HeldOutClip>& clips);

/// What multiplies the temperature for a network that also learned from those `clips`, a `share` of all.
double sharpening(double share, Index clips);

}  // namespace soundmark
