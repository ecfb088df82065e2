#pragma once

#include <string>
#include <vector>

#include "data/augment_options.h"
#include "dsp/front_end_options.h"
#include "model/networks/networks.h"
#include "recipe/training_options.h"

namespace soundmark {

/// All that decides how a model is made from data.
struct Recipe {
  FrontEndOptions front_end;
  NetworkOptions network;
  AugmentOptions augment;
  TrainingOptions training;

  void declare(Fields& fields);

  /// Applies `section.key=value`.
  void set(std::string_view assignment);

  /// The network for `classes`. Throws InputError if the settings contradict each other.
  Graph graph(Index classes) const;

  /// Every setting, so that it reads back the same whatever the built-in recipes become.
  std::string toml() const;
};

std::vector<std::string> recipe_names();

/// A built-in recipe by its name, or a TOML file. A file starts from the recipe that its `base` names, which is
/// `default` if it has none. Throws InputError with the file and the cause.
Recipe load_recipe(const std::string& name_or_path);

}  // namespace soundmark
