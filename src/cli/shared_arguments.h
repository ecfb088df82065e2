// Groups of arguments that several commands take.

#pragma once

#include "cli/command.h"
#include "data/dataset.h"
#include "recipe/recipe.h"

namespace soundmark {

constexpr Index usual_folds = 4;
constexpr const char* model_help = "A trained model, or a folder of them as an ensemble";

struct DataArguments {
  void declare(Arguments& arguments, const std::string& name = "DATA");

  Dataset load(Context& context) const;

  /// The data set's own folds, or else generated ones, for which it reads all files.
  std::vector<Fold> folds(Dataset& dataset, Context& context) const;

  /// One of those, or without a number all clips as a test side.
  Fold fold(std::optional<Index> number, Dataset& dataset, Context& context) const;

  std::string data;
  std::string audio;
  ColumnNames columns;
  std::optional<Index> fold_count;
};

struct RecipeArguments {
  void declare(Arguments& arguments);
  void declare_set(Arguments& arguments);

  /// The recipe with the assignments applied, and checked.
  Recipe load() const;

  /// The same from another recipe than the named one.
  Recipe apply(Recipe recipe) const;

  /// Throws UsageError for one that is wrong.
  void assign(Recipe& recipe) const;

  std::string name = "default";
  std::vector<std::string> assignments;
};

/// The files, and the audio in and below the folders. What fails is listed on the console, and counted.
std::vector<std::string> gather_audio(const std::vector<std::string>& given, Index& failures, Console& console);

void declare_channel(Arguments& arguments, Index& channel);

/// Throws Error if `path` exists and holds something, unless it may be overwritten.
void refuse_taken(const Path& path, bool overwrite);

}  // namespace soundmark
