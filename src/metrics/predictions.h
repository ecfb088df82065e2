#pragma once

#include <functional>
#include <string>
#include <vector>

#include "audio/recording.h"
#include "metrics/metrics.h"
#include "runtime/scorer.h"

namespace soundmark {

/// A model's answer for one file, or the reason why there is none.
struct Prediction {
  std::string error;
  AudioInfo audio;
  Scores scores;
  std::string label;
};

/// The warning for files whose sample rate leaves out much of the band that a model uses.
class NarrowFiles {
 public:
  explicit NarrowFiles(const FrontEndOptions& front_end) : top_hz_(front_end.top_hz()) {}

  void check(const Path& path, Index sample_rate);
  void warn(Observer& observer) const;

 private:
  double top_hz_;
  std::vector<std::string> files_;
};

/// Classifies many files, spread over the threads.
struct Predictor {
  /// Passes each answer to `take`, one at a time and in order. Warnings go to the observer in the same order.
  void run(const Dataset& dataset, const Selection& clips, const std::function<void(Index, Prediction&)>& take) const;

  /// Adds a run over `clips` to `trials`, and returns the answers. `devices` are those that the model was trained on.
  std::vector<Prediction> add_run(Trials& trials, const Run& added, const Selection& clips,
                                  const std::vector<std::string>& devices) const;

  const Scorer& scorer;
  Index channel;
  ThreadPool& threads;
  Observer& observer;
};

/// How many of `clips`, which must be hashed, the model remembers being trained on.
Index count_trained_on(const Model& model, const Dataset& dataset, const Selection& clips);

/// Adds a run to `trials` from any system's table of files and labels, with or without a probability for each class.
/// It must answer for exactly the test side of `fold`; without one, for that of some fold or for the whole data set.
void add_table_run(Trials& trials, const Path& table, const Fold* fold);

}  // namespace soundmark
