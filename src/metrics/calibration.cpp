#include "metrics/calibration.h"

#include <algorithm>
#include <cmath>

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

}  // namespace

Calibration fit_calibration(const std::vector<HeldOutClip>& clips) {
  Calibration best;
  double least = HUGE_VAL;
  // Twelve steps to a doubling. A handful of clips is too little evidence to go far from 1.
  const Index reach = std::min<Index>(36, 3 * std::ssize(clips) / 2);
  for (Index step = -reach; step <= reach; ++step) {
    const double temperature = std::exp2(static_cast<double>(step) / 12);
    if (const double loss = log_loss(clips, temperature); loss < least) {
      least = loss;
      best.temperature = temperature;
    }
  }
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
