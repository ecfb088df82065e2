#pragma once

#include "recipe/training_options.h"
#include "train/formulas.h"

namespace soundmark {

/// The constants that make `apply_update` take step `step`, counted from 0, as PyTorch's optimiser of that name does.
Update optimizer_update(const TrainingOptions& options, Index step, double rate);

}  // namespace soundmark
