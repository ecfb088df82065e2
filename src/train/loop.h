#pragma once

#include "train/checkpoint.h"
#include "train/task.h"

namespace soundmark {

struct CheckpointOptions {
  Path path;
  double every_s = 30;
};

/// Trains from `start`, which is empty for a new run, to the schedule's end. The result's `best` has the model's weights.
/// Throws Error, with the step and the cause, if the loss or a gradient stops being finite.
Checkpoint run_loop(const Task& task, const Resources& resources, const CheckpointOptions& checkpoints, Checkpoint start);

}  // namespace soundmark
