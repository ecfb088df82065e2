#pragma once

#include <span>
#include <vector>

#include "base/numbers.h"

namespace soundmark {

/// The answer for digital silence, in place of a label.
constexpr const char* silence_label = "silence";

/// The answer for a stretch of audio.
struct Scores {
  std::vector<double> probabilities;  ///< In the order of the labels. Equal when `silent`.
  std::vector<Index> segment_votes;   ///< How many segments, each on its own, chose each label.
  bool silent = false;                ///< All samples are zero, so there is no scene to name.
  bool repeated = false;              ///< The audio was shorter than a window, and was repeated to fill it.
  bool uncertain = false;             ///< The best probability is below the model's threshold.

  Index best() const;
};

/// Turns logits into probabilities, in place.
void softmax(std::span<float> values);

/// Raises probabilities to the power of 1 / temperature and normalises them, in place.
void temper(std::span<float> probabilities, double temperature);

}  // namespace soundmark
