#pragma once

#include <span>
#include <vector>

#include "data/corpus.h"
#include "model/model.h"
#include "recipe/recipe.h"
#include "train/device_choice.h"
#include "train/team.h"

namespace soundmark {

/// What a run may use.
struct Resources {
  ThreadPool& threads;
  Team team;
  DeviceChoice device;
  Observer& observer;
};

/// What there is to learn: cached signals with their classes, and a model to start from.
struct Task {
  std::span<const Stock> training() const { return std::span(stocks).first(training_count); }

  Recipe recipe;
  Model model;
  const FeatureCache* cache = nullptr;
  std::vector<Stock> stocks;  ///< Those for training, and then those for validation.
  Index training_count = 0;
  std::vector<Index> classes;                          ///< For each stock, its position in the model's labels.
  std::span<const std::vector<float>> teacher_logits;  ///< For each clip; empty without teachers.
};

}  // namespace soundmark
