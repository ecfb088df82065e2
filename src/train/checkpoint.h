#pragma once

#include <string>

#include "base/files.h"
#include "metrics/history.h"
#include "model/tensors.h"
#include "recipe/schedule.h"

namespace soundmark {

/// Sums over the steps of the epoch so far.
struct EpochSums {
  double loss = 0;
  double accuracy = 0;
  Index steps = 0;
};

/// All that a run needs to go on exactly as if it had never stopped.
struct Checkpoint {
  std::string fingerprint;  ///< That of the model in the making.
  Index step = 0;           ///< The next one.
  EpochSums sums;
  Plateau plateau;
  History history;
  Tensors state;      ///< The weights and the optimiser's moments.
  Tensors best;       ///< The weights of the best validated epoch, if there was one.
  Index network = 0;  ///< The one in training, which all above but the fingerprint and the history is about.
  Tensors finished;   ///< The weights of those before it.
};

void save_checkpoint(const Checkpoint& checkpoint, const Path& path);
Checkpoint load_checkpoint(const Path& path);

}  // namespace soundmark
