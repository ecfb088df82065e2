#pragma once

#include <functional>
#include <string>
#include <vector>

#include "audio/recording.h"
#include "metrics/metrics.h"
#include "runtime/classifier.h"

namespace soundmark {

/// The answer for digital silence, in place of a label.
constexpr const char* silence_label = "silence";

/// A model's answer for one file, or the reason why there is none.
struct Prediction {
  std::string error;
  AudioInfo audio;
  Scores scores;

  std::string label(const std::vector<std::string>& labels) const {
    return scores.silent ? silence_label : labels[scores.best()];
  }
};

/// Classifies many files, spread over the threads.
struct Predictor {
  /// Passes each answer to `take`, one at a time and in order. Warnings go to the observer in the same order.
  void run(Index count, const std::function<Path(Index)>& path,
           const std::function<void(Index, Prediction&)>& take) const;

  /// Adds a run over `clips` to `trials`, and returns the answers. `devices` are those that the model was trained on.
  std::vector<Prediction> add_run(Trials& trials, const Run& added, const Selection& clips,
                                  const std::vector<std::string>& devices) const;

  const Classifier& classifier;
  Index channel;
  ThreadPool& threads;
  Observer& observer;
};

/// Adds a run to `trials` from any system's table of files and labels, with or without a probability for each class.
/// It must answer for exactly the test side of `fold`; without one, for that of some fold or for the whole data set.
void add_table_run(Trials& trials, const Path& table, const Fold* fold);

}  // namespace soundmark
