#include "metrics/predictions.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "data/names.h"

namespace soundmark {
namespace {

Prediction predict_file(const Classifier& classifier, const Path& path, Index channel) {
  try {
    Recording recording(path, classifier.front_end().sample_rate, channel);
    return {{}, recording.info(), classifier.score(recording.size(), std::bind_front(&Recording::piece, &recording))};
  } catch (const InputError& error) {
    return {error.what()};
  }
}

}  // namespace

void Predictor::run(Index count, const std::function<Path(Index)>& path,
                    const std::function<void(Index, Prediction&)>& take) const {
  std::vector<std::string> narrow;
  const double top_hz = classifier.front_end().top_hz();
  const auto pass_on = [&](Index i, Prediction& prediction) {
    for (const std::string& warning : prediction.audio.warnings) observer.warn(warning);
    if (prediction.error.empty() && static_cast<double>(prediction.audio.sample_rate) / 2 < 0.7 * top_hz) {
      narrow.push_back(fmt::format("{} ({} Hz)", path(i), prediction.audio.sample_rate));
    }
    take(i, prediction);
    observer.progress("Classifying", i + 1, count, {});
  };
  threads.in_order<Prediction>(count, [&](Index i) { return predict_file(classifier, path(i), channel); }, pass_on);
  if (narrow.empty()) return;
  observer.warn(
      fmt::format("the model listens up to {} Hz, and the sample rate of {} leaves out much of that band, which "
                  "misleads it unless it was trained on such audio:{}",
                  top_hz, counted(std::ssize(narrow), "file"), indented_list(narrow, 3)));
}

std::vector<Prediction> Predictor::add_run(Trials& trials, const Run& added, const Selection& clips,
                                           const std::vector<std::string>& devices) const {
  const Dataset& dataset = *trials.dataset;
  const std::vector<std::string>& labels = classifier.labels();
  const Names known(labels);
  const Names trained_devices(devices);
  std::vector<Index> outputs(dataset.labels.size());
  std::ranges::transform(dataset.labels, outputs.begin(), [&](const std::string& label) { return known.find(label); });
  std::vector<std::string> unknown;
  for (const Index clip : clips) {
    const Index label = dataset.clips[clip].label;
    if (outputs[label] < 0 && std::ranges::count(unknown, dataset.labels[label]) == 0)
      unknown.push_back(dataset.labels[label]);
  }
  if (!unknown.empty()) {
    observer.warn(
        fmt::format("the model has no label '{}', so those clips can only be wrong", fmt::join(unknown, "', '")));
  }

  std::vector<Prediction> predictions;
  run(
      std::ssize(clips), [&](Index i) { return dataset.path(dataset.clips[clips[i]]); },
      [&](Index i, Prediction& prediction) {
        const Clip& clip = dataset.clips[clips[i]];
        predictions.push_back(prediction);
        if (!prediction.error.empty()) return;
        const Scores& scores = prediction.scores;
        const Index output = outputs[clip.label];
        Outcome outcome{clips[i],
                        std::ssize(trials.runs),
                        clip.label,
                        trials.label(prediction.label(labels)),
                        output < 0 ? 0 : scores.probabilities[output],
                        scores.probabilities[scores.best()]};
        for (const Index votes : scores.segment_votes) outcome.segments += votes;
        if (output >= 0) outcome.segments_right = scores.segment_votes[output];
        if (clip.device >= 0 && !devices.empty())
          outcome.seen_device = trained_devices.find(dataset.devices[clip.device]) >= 0;
        trials.outcomes.push_back(outcome);
      });
  trials.runs.push_back(added);
  return predictions;
}

}  // namespace soundmark
