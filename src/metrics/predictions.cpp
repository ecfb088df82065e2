#include "metrics/predictions.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "data/clip_reader.h"
#include "data/names.h"
#include "dsp/resampler.h"

namespace soundmark {
namespace {

Prediction predict_clip(const Scorer& scorer, ClipReader& reader, Index clip) {
  try {
    reader.open(clip);
    const Scores scores = scorer.score(reader.size(), reader.source());
    return {{}, reader.info(), scores, std::string(scorer.answer(scores))};
  } catch (const InputError& error) {
    return {error.what()};
  }
}

}  // namespace

Index count_trained_on(const Model& model, const Dataset& dataset, const Selection& clips) {
  return std::ranges::count_if(clips,
                               [&](Index clip) { return model.trained_on.contains(dataset.clips[clip].content); });
}

void NarrowFiles::check(const Path& path, Index sample_rate) {
  if (sample_rate < least_sample_rate(top_hz_)) files_.push_back(fmt::format("{} ({} Hz)", path, sample_rate));
}

void NarrowFiles::warn(Observer& observer) const {
  if (files_.empty()) return;
  observer.warn(
      fmt::format("the model listens up to {} Hz, and the sample rate of {} leaves out much of that band, which "
                  "misleads it unless it was trained on such audio:{}",
                  top_hz_, counted(std::ssize(files_), "file"), indented_list(files_, 3)));
}

void Predictor::run(const Dataset& dataset, const Selection& clips,
                    const std::function<void(Index, Prediction&)>& take) const {
  NarrowFiles narrow(scorer.front_end());
  const auto pass_on = [&](Index i, Prediction& prediction) {
    for (const std::string& warning : prediction.audio.warnings) observer.warn(warning);
    if (prediction.error.empty()) narrow.check(dataset.path(dataset.clips[clips[i]]), prediction.audio.sample_rate);
    take(i, prediction);
    observer.progress("Classifying", i + 1, std::ssize(clips), {});
  };
  ClipPass{dataset, scorer.front_end().sample_rate, channel, threads}.in_order(
      clips, std::bind_front(predict_clip, std::cref(scorer)), pass_on);
  narrow.warn(observer);
}

std::vector<Prediction> Predictor::add_run(Trials& trials, const Run& added, const Selection& clips,
                                           const std::vector<std::string>& devices) const {
  const Dataset& dataset = *trials.dataset;
  const std::vector<std::string>& labels = scorer.labels();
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
  run(dataset, clips, [&](Index i, Prediction& prediction) {
    const Clip& clip = dataset.clips[clips[i]];
    predictions.push_back(prediction);
    if (!prediction.error.empty()) return;
    const Scores& scores = prediction.scores;
    const Index output = outputs[clip.label];
    Outcome outcome{clips[i],
                    std::ssize(trials.runs),
                    clip.label,
                    trials.label(prediction.label),
                    output < 0 ? 0 : scores.probabilities[output],
                    scores.probabilities[scores.best()]};
    if (scorer.threshold() > 0) outcome.uncertain = scores.uncertain;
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
