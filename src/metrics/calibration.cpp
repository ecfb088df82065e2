#include "metrics/calibration.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "runtime/scores.h"

namespace soundmark {
namespace {

std::vector<double> answer(const HeldOutClip& clip, double temperature) {
  std::vector<double> mean(clip.windows[0].size());
  for (std::vector<float> window : clip.windows) {
    temper(window, temperature);
    for (size_t c = 0; c < mean.size(); ++c) mean[c] += window[c] / static_cast<double>(clip.windows.size());
  }
  return mean;
}

/// As in Platt's method, the truth is doubted as if one more clip had been wrong. A few clips that happen to be all
/// right would otherwise ask for certainty.
double log_loss(const std::vector<HeldOutClip>& clips, double temperature) {
  const double doubt = 1 / static_cast<double>(clips.size() + 2);
  double loss = 0;
  for (const HeldOutClip& clip : clips) {
    const double truth = std::clamp(answer(clip, temperature)[clip.truth], 1e-6, 1 - 1e-6);
    loss -= (1 - doubt) * std::log(truth) + doubt * std::log1p(-truth);
  }
  return loss;
}

double best_temperature(const std::vector<HeldOutClip>& clips) {
  double best = 1;
  double least = HUGE_VAL;
  // Twelve steps to a doubling. A handful of clips is too little evidence to go far from 1.
  const Index reach = std::min<Index>(36, 3 * std::ssize(clips) / 2);
  for (Index step = -reach; step <= reach; ++step) {
    const double temperature = std::exp2(static_cast<double>(step) / 12);
    if (const double loss = log_loss(clips, temperature); loss < least) {
      least = loss;
      best = temperature;
    }
  }
  return best;
}

/// The sum of the Brier scores, once calibrated.
double squared_error(const std::vector<HeldOutClip>& clips) {
  const double temperature = best_temperature(clips);
  double sum = 0;
  for (const HeldOutClip& clip : clips) {
    std::vector<double> misses = answer(clip, temperature);
    misses[clip.truth] -= 1;
    sum += std::inner_product(misses.begin(), misses.end(), misses.begin(), 0.0);
  }
  return sum;
}

}  // namespace

// Each view is judged alone and by a bounded score: the weights with the lowest joint log loss would follow two or
// three confident mistakes. The constants give a half with no evidence, which lost little on either scenes or events.
std::vector<float> weigh_views(const std::vector<HeldOutClip>& texture, const std::vector<HeldOutClip>& spectrum,
                               bool locations) {
  const double texture_error = squared_error(texture);
  const double errors = (texture_error + 1) / (squared_error(spectrum) + std::numbers::sqrt2);
  const auto ratio = static_cast<float>(errors * errors);
  std::vector<float> weights = {std::min(1.0F, 1 / ratio), std::min(1.0F, ratio)};
  if (locations || texture.empty()) return weights;
  // A shared place flatters the spectrum most, so a texture with half of the error of guessing keeps its whole weight.
  const auto classes = static_cast<double>(texture[0].windows[0].size());
  const double skill = 1 - texture_error / (static_cast<double>(texture.size()) * (1 - 1 / classes));
  weights[0] = std::clamp(static_cast<float>(2 * skill), weights[0], 1.0F);
  return weights;
}

// Four fifths had the lowest log loss on both scenes and events, with about 64 clips as a fifth. Among more clips
// another fifth teaches less.
double sharpening(double share, Index clips) { return 1 - share * std::min(1.0, 8 / std::sqrt(clips)); }

Calibration fit_calibration(const std::vector<HeldOutClip>& clips) {
  Calibration best{.temperature = best_temperature(clips)};
  std::vector<double> confidences(clips.size());
  std::ranges::transform(clips, confidences.begin(),
                         [&](const HeldOutClip& clip) { return std::ranges::max(answer(clip, best.temperature)); });
  std::ranges::sort(confidences, std::greater());
  best.threshold = wanted_precision;
  double surplus = 0;
  for (const double confidence : confidences) {
    surplus += confidence - wanted_precision;
    if (surplus < 0) return best;
    best.threshold = std::clamp(confidence, 0.5, wanted_precision);
  }
  best.threshold = 0.5;
  return best;
}

}  // namespace soundmark
