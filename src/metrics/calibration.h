#pragma once

#include <vector>

#include "model/model.h"

namespace soundmark {

/// What an uncalibrated network said of a clip at a location that it was not trained on.
struct HeldOutClip {
  Index truth = 0;
  std::vector<std::vector<float>> windows;  ///< The probabilities for each.
};

/// The share of answers at or above the threshold that should be right.
constexpr double wanted_precision = 0.9;

/// The temperature with the lowest log loss, and the lowest threshold, from a half up, at which the calibrated
/// probabilities promise `wanted_precision`. There must be a clip, and each must have a window.
Calibration fit_calibration(const std::vector<HeldOutClip>& clips);

}  // namespace soundmark
