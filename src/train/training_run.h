#pragma once

#include "train/loop.h"
#include "train/transfer.h"

namespace soundmark {

/// Makes one job's model: fits the recipe to the data, fills the cache, trains each network, joins and calibrates them.
/// All ranks must make the same calls.
class TrainingRun {
 public:
  /// All three must outlive the run.
  TrainingRun(const Dataset& dataset, const Job& job, const Resources& resources);

  /// Trains from `checkpoint`, which is empty for a new run.
  void train(const CheckpointOptions& checkpoints, Checkpoint& checkpoint);

  /// From a checkpoint whose networks are all finished.
  Model finish(const Checkpoint& checkpoint) const;

  double cache_seconds() const { return cache_seconds_; }
  std::optional<double> examples_per_second() const { return examples_per_second_; }

 private:
  void stock_originals();
  std::string prefix_of(Index network) const;
  Task make_task(Index network) const;

  const Dataset& dataset_;
  const Job& job_;
  const Resources& resources_;
  std::optional<Model> source_;
  Recipe recipe_;  ///< Fitted to the data.
  Model blank_;    ///< One network, with no weights but those of its input.
  FeatureCache cache_;
  CorpusBuilder builder_;
  std::vector<Stock> originals_;
  Selection heard_;  ///< The clips that are not silent.
  Fold calibration_split_;
  Index networks_ = 0;  ///< Those to train: the model's own, and perhaps one more to calibrate with.
  Lessons lessons_;
  double cache_seconds_ = 0;
  std::optional<double> examples_per_second_;
};

}  // namespace soundmark
