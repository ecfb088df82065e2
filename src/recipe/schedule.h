#pragma once

#include <limits>

#include "recipe/training_options.h"

namespace soundmark {

/// What validation losses have shown so far. It is all that a checkpoint must keep of the schedule.
struct Plateau {
  double best_loss = std::numeric_limits<double>::max();
  Index stalled_epochs = 0;
  double factor = 1;

  /// Takes an epoch's validation loss.
  void record(double loss, const TrainingOptions& options);
};

/// The learning rate at each step of a run.
class Schedule {
 public:
  Schedule(const TrainingOptions& options, Index steps_per_epoch);

  Index total_steps() const { return total_steps_; }
  double rate(Index step, const Plateau& plateau) const;
  bool stops_early(const Plateau& plateau) const;

 private:
  TrainingOptions options_;
  Index total_steps_;
  double cycles_;
};

}  // namespace soundmark
