#include "recipe/adaptation.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace soundmark {
namespace {

/// More audio gets more steps but fewer passes.
constexpr double steps_power = 0.7;

}  // namespace

void adapt_window(Recipe& recipe, std::vector<double> durations_s) {
  FrontEndOptions& options = recipe.front_end;
  if (!recipe.training.adapt_window || options.segment_frames == 0 || durations_s.empty()) return;
  std::ranges::sort(durations_s);
  // Whole quarters of a second, so that folds of one data set mostly agree.
  double window_s = std::max(0.25, std::floor(4 * durations_s[durations_s.size() / 2] + 0.05) / 4);
  const auto holds_segment = [&] {
    const FeatureLayout layout = options.layout(std::llround(window_s * static_cast<double>(options.sample_rate)));
    Index frames = layout.frames(0);
    for (Index c = 1; c < layout.channels(); ++c) frames = std::min(frames, layout.frames(c));
    return frames >= options.segment_frames;
  };
  while (window_s < options.window_s && !holds_segment()) window_s += 0.25;
  if (window_s >= options.window_s) return;
  const Index segments = std::llround(static_cast<double>(options.segments) * window_s / options.window_s);
  if (options.segments > 0) options.segments = std::max<Index>(1, segments);
  options.window_s = window_s;
}

void adapt_steps(TrainingOptions& training, double audio_s) {
  if (training.steps > 0 || training.steps_for_an_hour == 0) return;
  const double share = std::pow(std::max(1.0, audio_s / 3600), steps_power);
  training.steps = std::llround(share * static_cast<double>(training.steps_for_an_hour));
}

std::vector<double> balancing_factors(std::span<const Index> classes, std::span<const Index> amounts, double balance) {
  std::map<Index, double> totals;
  for (size_t i = 0; i < classes.size(); ++i) totals[classes[i]] += static_cast<double>(amounts[i]);
  std::vector<double> factors;
  for (const Index label : classes) factors.push_back(std::pow(totals[label], -balance));
  return factors;
}

}  // namespace soundmark
