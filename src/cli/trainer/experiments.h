// The steps that `train`, `crossval` and `study` share.

#pragma once

#include "cli/train.h"
#include "metrics/history.h"
#include "metrics/metrics.h"
#include "train/training.h"

namespace soundmark {

/// One model to train, and the clips to score it on.
struct Experiment {
  /// Empty if its file is gone.
  History history() const;

  Run run() const { return {fold->number, job.recipe.training.seed}; }

  Job job;
  const Fold* fold;
};

/// The folds to run, checked and fingerprinted. Training on everything is a fold with no test side.
std::vector<Fold> choose_folds(const TrainingRequest& request, Dataset& dataset, Context& context);

/// One for each recipe and fold. `output` is their folder, or the model itself if the request is for one.
std::vector<Experiment> plan_experiments(const TrainingRequest& request, const std::vector<Recipe>& recipes,
                                         const std::vector<Fold>& folds, const Path& output);

/// A team trains one model together, but shares out the models of a cross-validation or a study. Returns the last one's
/// timing.
Timing train_all(const TrainingRequest& request, const Dataset& dataset, const std::vector<Experiment>& experiments,
                 const Team& team, Context& context);

/// Adds the model's run over its test side to `trials`, and writes its answers beside it.
void test_experiment(const Experiment& experiment, Trials& trials, Context& context);

/// Trains, leaves the team, and on its leader scores and reports.
ExitStatus run_study(const TrainingRequest& request, const Study& study, const Dataset& dataset,
                     const std::vector<Fold>& folds, const Team& team, Context& context);

}  // namespace soundmark
