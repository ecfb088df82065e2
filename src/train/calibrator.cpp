#include "train/calibrator.h"

#include <algorithm>
#include <deque>

#include "base/text.h"
#include "data/clip_reader.h"
#include "data/folds.h"
#include "report/text_table.h"
#include "runtime/scorer.h"

namespace soundmark {
namespace {

constexpr Index most_clips = 2000;
constexpr Index most_windows = 12;  ///< For each clip.

/// For each of several weightings of the views, the answers on the held-out clips that are not silent.
std::vector<std::vector<HeldOutClip>> score(const Calibrator& c, const Joining& joining,
                                            const std::vector<std::vector<float>>& weightings) {
  std::vector<std::vector<HeldOutClip>> answers(weightings.size());
  if (c.held_out.empty()) return answers;
  std::deque<Scorer> scorers;
  for (const std::vector<float>& view_weights : weightings) {
    scorers.emplace_back(Ensemble({joined_model(c.blank, c.weights, joining, view_weights)}), c.resources.threads);
  }
  const Index window = c.blank.front_end.window_samples();
  const auto read = [&](ClipReader& reader, Index clip) {
    std::vector<HeldOutClip> own(scorers.size(), {class_of(c.blank, c.dataset, clip)});
    Scores scores;
    for (const Index start : spread_sample(cover(reader.open(clip).size(), window), most_windows)) {
      const std::span<const float> samples = reader.piece(start, window);
      for (size_t i = 0; i < scorers.size(); ++i) {
        scorers[i].score_window(samples, scores);
        if (!scores.silent) own[i].windows.emplace_back(scores.probabilities.begin(), scores.probabilities.end());
      }
    }
    return own;
  };
  const ClipPass pass{c.dataset, c.blank.front_end.sample_rate, c.channel, c.resources.threads};
  pass.in_order(spread_sample(c.held_out, most_clips), read, [&](Index, std::vector<HeldOutClip>& own) {
    for (size_t i = 0; i < own.size() && !own[i].windows.empty(); ++i) answers[i].push_back(std::move(own[i]));
  });
  return answers;
}

}  // namespace

Index class_of(const Model& model, const Dataset& dataset, Index clip) {
  return std::ranges::lower_bound(model.labels, dataset.labels[dataset.clips[clip].label]) - model.labels.begin();
}

std::vector<float> Calibrator::view_weights(bool locations) const {
  if (blank.graph.views().size() == 1) return {1};
  const std::vector<std::vector<HeldOutClip>> alone = score(*this, {}, {{1, 0}, {0, 1}});
  std::vector<float> both = weigh_views(alone[0], alone[1], locations);
  resources.observer.note(fmt::format("The texture weighs {:.2f} and the spectrum {:.2f}.", both[0], both[1]));
  return both;
}

Calibration Calibrator::calibration(const std::vector<float>& view_weights, double extra_share) const {
  const std::vector<HeldOutClip> answers = score(*this, {.fade = fade}, {view_weights})[0];
  if (answers.empty()) {
    resources.observer.warn(
        "the probabilities are not calibrated, and no answer will be marked uncertain: that needs a class with a "
        "second location that the model has not heard");
    return {};
  }
  Calibration fitted = fit_calibration(answers);
  fitted.temperature *= sharpening(extra_share, std::ssize(answers));
  resources.observer.note(
      fmt::format("Calibrated on {} held out from the training side. Answers below {} are uncertain.",
                  counted(std::ssize(answers), "clip"), percent(fitted.threshold)));
  return fitted;
}

}  // namespace soundmark
