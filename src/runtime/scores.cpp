#include "runtime/scores.h"

#include <algorithm>
#include <cmath>

namespace soundmark {

Index Scores::best() const { return std::ranges::max_element(probabilities) - probabilities.begin(); }

void softmax(std::span<float> values) {
  const float top = std::ranges::max(values);
  double total = 0;
  for (float& value : values) total += value = std::exp(value - top);
  for (float& value : values) value = static_cast<float>(value / total);
}

void temper(std::span<float> probabilities, double temperature) {
  if (temperature == 1) return;
  for (float& value : probabilities) value = static_cast<float>(std::log(value) / temperature);
  softmax(probabilities);
}

}  // namespace soundmark
