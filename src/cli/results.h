// What the commands that score something print and write.

#pragma once

#include "cli/command.h"
#include "metrics/predictions.h"

namespace soundmark {

/// Adds a model's run over the test side of `fold` to `trials`, and lists the files that fail on the console. Returns
/// the answers as a DCASE table.
std::string test_model(const Ensemble& model, const Fold& fold, const Run& run, Index channel, Trials& trials,
                       Context& context);

/// Says so if the model is about to be scored on clips that it learned from.
void warn_of_training_clips(const Ensemble& model, Dataset& dataset, const Selection& clips, Context& context);

/// Prints the scores. With --json they gain the keys of `extra`.
void print_scores(const Trials& trials, const Evaluation& evaluation, const Json& extra, Context& context);

/// Whether all of `total` inputs were done, some, or none.
ExitStatus status_of(Index done, Index total);

}  // namespace soundmark
