#pragma once

#include "metrics/history.h"
#include "train/task.h"

namespace soundmark {

/// One model to train.
struct Job {
  Recipe recipe;
  Selection clips;  ///< The training side, which must be fingerprinted.
  Path output;
  Path cache;
  Index channel = 0;
  double checkpoint_every_s = 30;
  bool overwrite = false;
};

struct Timing {
  double cache_seconds = 0;  ///< To fill the cache, or to find it filled.
  std::optional<double> examples_per_second;
};

/// The files that lie beside a model.
Path history_path(const Path& model);
Path recipe_path(const Path& model);
Path checkpoint_path(const Path& model);

/// Throws Error if the job's output or checkpoint comes from other data or settings, and may not be overwritten.
/// It is for a job that one process will train alone.
void check_output(const Dataset& dataset, const Job& job);

/// Trains a model, and writes it with its history and resolved recipe. It resumes from the job's checkpoint if there is
/// one, and does nothing if the model is already there.
Timing train_model(const Dataset& dataset, const Job& job, const Resources& resources);

}  // namespace soundmark
