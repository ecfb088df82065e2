#pragma once

#include "train/checkpoint.h"
#include "train/task.h"

namespace soundmark {

struct CheckpointOptions {
  Path path;
  double every_s = 30;
};

struct LoopResult {
  Tensors weights;  ///< Of the best validated epoch, or else of the last step.
  History history;
  std::optional<double> examples_per_second;  ///< After the first few steps, with validation and checkpoints included.
};

/// Trains from `start`, which is empty for a new run, to the schedule's end.
/// Throws Error, with the step and the cause, if the loss or a gradient stops being finite.
LoopResult run_loop(const Task& task, const Resources& resources, const CheckpointOptions& checkpoints,
                    Checkpoint start);

}  // namespace soundmark
