#pragma once

#include "train/job.h"
#include "train/task.h"

namespace soundmark {

struct Timing {
  double cache_seconds = 0;  ///< To fill the cache, or to find it filled.
  std::optional<double> examples_per_second;
};

/// Throws Error if the job's output or checkpoint comes from other data or settings, and may not be overwritten.
/// It is for a job that one process will train alone.
void check_output(const Dataset& dataset, const Job& job);

/// Trains a model, and writes it with its history and resolved recipe. It resumes from the job's checkpoint if there is
/// one, and does nothing if the model is already there.
Timing train_model(const Dataset& dataset, const Job& job, const Resources& resources);

}  // namespace soundmark
