#pragma once

#include <string>
#include <vector>

#include "recipe/recipe.h"

namespace soundmark {

/// A table of variants of one recipe. Each cell is the base, changed by its column and then by its row.
struct Study {
  struct Line {
    std::string name;
    std::string settings;  ///< Sections of a recipe, as JSON.
    double width_factor = 1;
    Index parameters_of = -1;    ///< An earlier row, whose size this one's width is chosen to come nearest.
    std::vector<Index> average;  ///< Earlier rows. If there are any, this one trains nothing, and is their ensemble.
  };

  /// `start` is the base as the command line left it. Throws InputError, naming the cell, if it contradicts itself.
  Recipe recipe(const Recipe& start, Index row, Index column, Index classes) const;

  /// The name of a cell's folder.
  std::string folder(Index row, Index column) const;

  std::string title;
  Recipe base;
  std::vector<Line> rows;
  std::vector<Line> columns;  ///< One without a name, if the study has none.
};

std::vector<std::string> study_names();

/// Throws InputError with the cause alone.
Study read_study(std::string_view toml);

/// A built-in study by its name, or a TOML file.
Study load_study(const std::string& name_or_path);

}  // namespace soundmark
