#include "recipe/study.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "recipe/toml.h"

namespace soundmark {

/// The files of studies/, built in by CMake.
const std::map<std::string, std::string_view>& built_in_studies();

namespace {

constexpr size_t most_lines = 100;

Json take(Json& object, const char* key, const Json& otherwise = {}) {
  Json value = object.value(key, otherwise);
  object.erase(key);
  return value;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

/// The recipe would take a slip in one of the study's own keys for a slip in one of its settings.
void refuse_slips(const Json& entry, const std::vector<std::string>& own_keys) {
  for (const auto& [key, value] : entry.items()) {
    const std::string hint = suggest(key, own_keys);
    if (std::ranges::count(own_keys, key) == 0 && hint.starts_with("did you mean"))
      throw InputError("there is no key '{}'; {}", key, hint);
  }
}

Index earlier_row(const std::vector<Study::Line>& rows, const Json& name) {
  std::vector<std::string> names(rows.size());
  std::ranges::transform(rows, names.begin(), &Study::Line::name);
  const Index row = std::ranges::find(names, text_of(name)) - names.begin();
  if (row == std::ssize(rows))
    throw InputError("no row above it is called '{}'; {}", text_of(name), suggest(text_of(name), names));
  if (!rows[row].average.empty()) throw InputError("'{}' is an average, and has no model of its own", rows[row].name);
  return row;
}

void read_row_keys(Json& entry, const std::vector<Study::Line>& above, Study::Line& row) {
  Fields fields;
  fields.add("width_factor", &row.width_factor, {0.01, 100});
  fields.read({{"width_factor", take(entry, "width_factor", 1)}}, Fields::Missing::refuse);
  if (entry.contains("parameters_of")) row.parameters_of = earlier_row(above, take(entry, "parameters_of"));
  for (const Json& name : take(entry, "average")) row.average.push_back(earlier_row(above, name));
  if (!row.average.empty() && !entry.empty()) throw InputError("an average trains nothing, and takes no settings");
}

std::vector<Study::Line> read_lines(const Json& entries, std::string_view kind, const Recipe& base) {
  if (!entries.is_array() || entries.empty() || entries.size() > most_lines) {
    throw InputError("it needs 1 to {} of [[{}]], each in double brackets", most_lines, kind);
  }
  std::vector<Study::Line> lines;
  for (Json entry : entries) {
    if (!entry.contains("name")) throw InputError("{} {} has no name", kind, lines.size() + 1);
    Study::Line line{text_of(take(entry, "name"))};
    concerning(fmt::format("the {} '{}'", kind, line.name), [&] {
      if (entry.contains("base") || entry.contains("recipe")) throw InputError("a study has one base, at its top");
      refuse_slips(entry, {"width_factor", "parameters_of", "average"});
      if (kind == "row") read_row_keys(entry, lines, line);
      if (entry.contains("/training/seed"_json_pointer)) throw InputError("seeds are for all cells; give --seeds");
      Recipe(base).read(entry);
    });
    line.settings = entry.dump();
    lines.push_back(line);
  }
  return lines;
}

std::string slug(std::string_view name) {
  std::string text;
  for (const char c : lower(name.substr(0, 100))) {
    const bool plain =
        (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c & 0x80) != 0 || (c == '.' && !text.empty());
    if (plain) text += c;
    if (!plain && !text.empty() && text.back() != '-') text += '-';
  }
  return text.substr(0, text.find_last_not_of('-') + 1);
}

/// The number of parameters grows with the width.
void match_parameters(Recipe& recipe, Index wanted, Index classes) {
  const auto distance = [&](Index width) {
    recipe.network.width = width;
    return std::abs(recipe.graph(classes).cost().parameters - wanted);
  };
  Index width = 4;
  while (width < 512 && distance(width + 1) <= distance(width)) ++width;
  recipe.network.width = width;
}

}  // namespace

Recipe Study::recipe(const Recipe& start, Index row, Index column, Index classes) const {
  const Line& line = rows[row];
  Recipe result = start;
  concerning("the cell " + folder(row, column), [&] {
    result.read(Json::parse(columns[column].settings));
    result.read(Json::parse(line.settings));
    result.network.width = std::llround(line.width_factor * static_cast<double>(result.network.width));
    if (line.parameters_of >= 0) {
      match_parameters(result, recipe(start, line.parameters_of, column, classes).graph(classes).cost().parameters,
                       classes);
    }
    Fields::of(result).check();
    result.graph(classes);
  });
  return result;
}

std::string Study::folder(Index row, Index column) const {
  const std::string name = slug(rows[row].name + " " + columns[column].name);
  return name.empty() ? "unnamed" : name;
}

std::vector<std::string> study_names() { return keys_of(built_in_studies()); }

Study read_study(std::string_view toml) {
  Json document = parse_toml(toml);
  refuse_slips(document, {"title", "base", "row", "column"});
  Study study{text_of(take(document, "title", "Study"))};
  const Json rows = take(document, "row");
  const Json columns = take(document, "column", Json::array({{{"name", ""}}}));
  document.emplace("base", "default");
  study.base = recipe_from(document);
  study.rows = read_lines(rows, "row", study.base);
  study.columns = read_lines(columns, "column", study.base);
  std::set<std::string> folders;
  for (Index row = 0; row < std::ssize(study.rows); ++row) {
    for (Index column = 0; column < std::ssize(study.columns); ++column) {
      if (folders.insert(study.folder(row, column)).second) continue;
      throw InputError("two cells would share the folder '{}'; let their names differ in a letter or a digit",
                       study.folder(row, column));
    }
  }
  return study;
}

Study load_study(const std::string& name_or_path) {
  const std::string text = built_in_or_file(name_or_path, built_in_studies(), "study");
  Study study = concerning(name_or_path, [&] { return read_study(text); });
  study.base.anchor(name_or_path);
  return study;
}

}  // namespace soundmark
