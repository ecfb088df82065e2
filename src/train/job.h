#pragma once

#include "data/dataset.h"
#include "recipe/recipe.h"

namespace soundmark {

/// One model to train.
struct Job {
  Recipe recipe;
  Selection clips;  ///< The training side, which must be fingerprinted.
  Selection test;   ///< Its test side, likewise. It serves only to turn away sources that were trained on it.
  Path output;
  Path cache;
  Path from;                   ///< A model to start from, with the recipe's front end and network.
  std::vector<Path> teachers;  ///< Models, or tables of their logits.
  Index channel = 0;
  double checkpoint_every_s = 30;
  bool overwrite = false;
  /// Of `augment.pool_gb`. A study's rows with smaller features take less, and so as many signals.
  double pool_share = 1;
};

/// The files that lie beside a model.
inline Path history_path(const Path& model) { return model.native() + ".history.csv"; }
inline Path recipe_path(const Path& model) { return model.native() + ".recipe.toml"; }
inline Path checkpoint_path(const Path& model) { return model.native() + ".checkpoint"; }

}  // namespace soundmark
