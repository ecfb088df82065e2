// What a job takes over from other models: their weights, or their answers.

#pragma once

#include "model/model.h"
#include "train/job.h"
#include "train/task.h"

namespace soundmark {

/// Those of the models at `path` that were not trained on the job's test side. Throws InputError if there are none.
std::vector<Model> fair_models(const Path& path, const Dataset& dataset, const Job& job);

/// Copies the weights of one of the networks of `source` into `model`. A class keeps its own weights if both have its
/// label, and otherwise starts anew.
void start_from(const Model& source, Index network, const Recipe& recipe, Model& model);

struct Lessons {
  /// For each clip of the training side, by its position in the data set: the mean of the teachers' logits.
  std::vector<std::vector<float>> logits;
  ClipSketch trained_on;
};

/// Throws InputError if a teacher lacks one of `labels`, or a table lacks a clip.
Lessons ask_teachers(const Dataset& dataset, const Job& job, const std::vector<std::string>& labels,
                     const Resources& resources);

}  // namespace soundmark
