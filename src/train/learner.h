#pragma once

#include <memory>
#include <vector>

#include "data/sampler.h"
#include "train/formulas.h"
#include "train/task.h"

namespace soundmark {

/// What a step found, as means over the whole team's batch.
struct StepResult {
  double loss = 0;
  double accuracy = 0;
  bool finite_gradient = true;
};

/// A network in training on a device. This is where LibTorch begins. All ranks must make the same calls.
class Learner {
 public:
  /// Both must outlive the learner. It starts from the task's model.
  Learner(const Task& task, const Resources& resources);
  ~Learner();

  Index steps_per_epoch() const;

  /// Starts a step, and returns whether `results` is now due. A GPU is left to run ahead until then.
  bool step(Index step, const Update& update);

  /// Waits for the steps since the last call.
  std::vector<StepResult> results();

  /// crops x classes, without augmentation or dropout.
  std::vector<float> logits(const Crops& crops);

  /// The weights by name, with batch norm's statistics averaged over the team.
  Tensors save(bool with_optimizer);
  void load(const Tensors& tensors);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace soundmark
