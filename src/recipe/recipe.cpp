#include "recipe/recipe.h"

#include <map>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "data/unicode.h"
#include "model/joining.h"
#include "model/model.h"
#include "recipe/toml.h"

namespace soundmark {

/// The files of recipes/, built in by CMake.
const std::map<std::string, std::string_view>& built_in_recipes();

namespace {

constexpr Index recipe_format = 1;
constexpr Index most_recipe_bytes = 1 << 16;

}  // namespace

Recipe read_recipe(std::string_view text) { return recipe_from(parse_toml(text)); }

Recipe recipe_from(Json document) {
  if (document.empty()) throw InputError("it is empty; it needs at least a line such as base = \"default\"");
  const Json format = document.value("format", Json(recipe_format));
  if (format != recipe_format) {
    throw InputError("it has format {}, perhaps from a newer Soundmark; this one reads {}", format.dump(),
                     recipe_format);
  }
  const Json base = document.value("base", Json("default"));
  const std::string name = base.is_string() ? base.get<std::string>() : base.dump();
  if (name != "none" && !built_in_recipes().contains(name)) {
    throw InputError("its base '{}' is not a built-in recipe; {}", name, suggest(name, recipe_names()));
  }
  Recipe recipe = name == "none" ? Recipe{} : read_recipe(built_in_recipes().at(name));
  document.erase("format");
  document.erase("base");
  recipe.read(document);
  return recipe;
}

void Recipe::declare(Fields& fields) {
  fields.section("front_end", front_end);
  fields.section("network", network);
  fields.section("augment", augment);
  fields.section("training", training);
}

void Recipe::set(std::string_view assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) throw InputError("'{}' must have the form section.key=value", assignment);
  Fields::of(*this).set(assignment.substr(0, equals), assignment.substr(equals + 1));
  if (trim(assignment.substr(0, equals)) == "training.epochs") training.steps = training.steps_for_an_hour = 0;
}

void Recipe::read(const Json& settings) {
  if (settings.contains("/training/epochs"_json_pointer)) training.steps = training.steps_for_an_hour = 0;
  Fields::of(*this).read(settings, Fields::Missing::keep);
}

Graph Recipe::graph(Index classes) const {
  return side_by_side(network_graph(classes), {training.networks, network.fade_spectrum});
}

Graph Recipe::network_graph(Index classes) const {
  front_end.check();
  if (training.schedule == TrainingOptions::Schedule::plateau && training.validation == 0) {
    throw InputError("training.schedule = plateau follows the validation loss, so training.validation must not be 0");
  }
  Graph graph = build_network(network, segment_shape(front_end), classes);
  for (const Node& node : graph.nodes()) {
    if (node.as<op::BatchNorm>() && training.batch_size * node.shape.cells() == 1) {
      throw InputError(
          "the layer {} normalises one value of each example over the batch, so training.batch_size must be 2 or more",
          node.name);
    }
  }
  return graph;
}

std::string Recipe::toml() const {
  Recipe copy = *this;
  return fmt::format("format = {}\nbase = \"none\"\n{}", recipe_format, Fields::of(copy).toml());
}

void Recipe::anchor(const Path& file) {
  if (!augment.microphones.empty()) augment.microphones = file.parent_path() / augment.microphones;
}

std::vector<std::string> recipe_names() { return keys_of(built_in_recipes()); }

std::string built_in_or_file(const std::string& name_or_path, const std::map<std::string, std::string_view>& built_in,
                             std::string_view kind) {
  if (built_in.contains(name_or_path)) return std::string(built_in.at(name_or_path));
  const Path path = name_or_path;
  if (!exists(path) && !path.has_extension() && !path.has_parent_path()) {
    throw UsageError("'{}' is neither a {} nor a file; {}", name_or_path, kind,
                     suggest(name_or_path, keys_of(built_in)));
  }
  return read_text(path, most_recipe_bytes);
}

Recipe load_recipe(const std::string& name_or_path) {
  const std::string text = built_in_or_file(name_or_path, built_in_recipes(), "recipe");
  Recipe recipe = concerning(name_or_path, [&] { return read_recipe(text); });
  recipe.anchor(name_or_path);
  return recipe;
}

}  // namespace soundmark
