#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"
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

  /// These apply `section.key=value`, and a document of sections. Asking for epochs ends earlier asking for steps.
  void set(std::string_view assignment);
  void read(const Json& settings);

  /// Makes its paths relative to the folder of the file that it came from.
  void anchor(const Path& file);

  /// One network for `classes`. Throws InputError if the settings contradict each other.
  Graph network_graph(Index classes) const;

  /// All of a model's networks, side by side.
  Graph graph(Index classes) const;

  /// Every setting, so that it reads back the same whatever the built-in recipes become.
  std::string toml() const;
};

std::vector<std::string> recipe_names();

/// The text of a built-in `kind` of file by its name, or of a file. Throws UsageError for a name that is neither.
std::string built_in_or_file(const std::string& name_or_path, const std::map<std::string, std::string_view>& built_in,
                             std::string_view kind);

/// These throw InputError with the cause alone.
Recipe recipe_from(Json document);
Recipe read_recipe(std::string_view text);

/// A built-in recipe by its name, or a TOML file. A file starts from the recipe that its `base` names, which is
/// `default` if it has none. Throws InputError with the file and the cause.
Recipe load_recipe(const std::string& name_or_path);

}  // namespace soundmark
