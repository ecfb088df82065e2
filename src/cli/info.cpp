#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/shared_arguments.h"
#include "model/model_file.h"
#include "report/evaluation_output.h"

namespace soundmark {
namespace {

// The DCASE 2024 low-complexity task, which scores one second of audio.
constexpr Index dcase_bytes = 128000;
constexpr Index dcase_macs = 30000000;

Index window_macs(const Model& model) { return model.graph.cost().macs * model.front_end.segments_per_window(); }

/// Parameters in 16 bits, as the challenge's baseline stores them.
bool fits_dcase(const Model& model) {
  return 2 * model.graph.cost().parameters <= dcase_bytes && window_macs(model) <= dcase_macs;
}

Json model_json(const Model& model) {
  Json layers = Json::array();
  for (const Node& node : model.graph.nodes()) {
    const Cost cost = model.graph.cost(node);
    layers.push_back({{"name", node.name},
                      {"op", op_name(node.op)},
                      {"shape", {node.shape.channels, node.shape.height, node.shape.width}},
                      {"parameters", cost.parameters},
                      {"macs", cost.macs}});
  }
  const Cost cost = model.graph.cost();
  return {{"parameters", cost.parameters},
          {"macs", cost.macs},
          {"macs_per_window", window_macs(model)},
          {"bytes", 4 * cost.parameters},
          {"bytes_fp16", 2 * cost.parameters},
          {"fits_dcase", fits_dcase(model)},
          {"labels", model.labels},
          {"sample_rate", model.front_end.sample_rate},
          {"window_s", model.front_end.window_s},
          {"segments", model.front_end.segments_per_window()},
          {"temperature", model.calibration.temperature},
          {"threshold", model.calibration.threshold},
          {"layers", layers}};
}

std::string detail(const Node& node) {
  if (const auto* conv = node.as<op::Conv>()) {
    const std::string stride =
        conv->stride == Extent{} ? "" : fmt::format(", stride {}x{}", conv->stride.height, conv->stride.width);
    return fmt::format("{}x{}{}{}", conv->kernel.height, conv->kernel.width, stride,
                       conv->depthwise ? ", depthwise" : "");
  }
  const auto* pool = node.as<op::Pool>();
  return pool ? fmt::format("{}x{} {}", pool->size.height, pool->size.width, pool->average ? "average" : "max") : "";
}

std::string model_text(const Model& model) {
  std::vector<Cells> rows = {{"Layer", "", "Output", "Parameters", "MACs"}};
  for (const Node& node : model.graph.nodes()) {
    const Cost cost = model.graph.cost(node);
    rows.push_back({node.name, detail(node), shape_text(node.shape)});
    if (cost.parameters > 0)
      rows.back().insert(rows.back().end(), {with_commas(cost.parameters), with_commas(cost.macs)});
  }
  const Cost cost = model.graph.cost();
  const FrontEndOptions& front_end = model.front_end;
  std::vector<Cells> facts = {
      {"Labels", fmt::format("{}", fmt::join(model.labels, ", "))},
      {"Input", fmt::format("{} s at {} Hz, scored as {} of {}", front_end.window_s, front_end.sample_rate,
                            counted(front_end.segments_per_window(), "segment"), shape_text(model.graph[0].shape))},
      {"Parameters", fmt::format("{} ({} bytes in 32 bits, {} in 16)", with_commas(cost.parameters),
                                 with_commas(4 * cost.parameters), with_commas(2 * cost.parameters))},
      {"MACs",
       fmt::format("{} for a segment, {} for a window", with_commas(cost.macs), with_commas(window_macs(model)))},

      {"DCASE",
       fmt::format("{} the limits of {} bytes in 16 bits and {} MACs for a window",
                   fits_dcase(model) ? "fits" : "does not fit", with_commas(dcase_bytes), with_commas(dcase_macs))}};
  if (model.calibration.threshold > 0) facts.push_back({"Uncertain", "below " + percent(model.calibration.threshold)});
  return text_table(rows, 2) + '\n' + text_table(facts, 2);
}

/// An ensemble's sizes are the sums of its members'.
Json ensemble_json(const Ensemble& ensemble) {
  Json json = model_json(ensemble.members()[0]);
  if (ensemble.members().size() == 1) return json;
  for (const Model& member : ensemble.members()) json["members"].push_back(model_json(member));
  for (const char* key : {"parameters", "macs", "macs_per_window", "bytes", "bytes_fp16"}) {
    Index sum = 0;
    for (const Json& member : json["members"]) sum += member[key].get<Index>();
    json[key] = sum;
  }
  json.update({{"labels", ensemble.labels()},
               {"threshold", ensemble.threshold()},
               {"fits_dcase", json["bytes_fp16"] <= dcase_bytes && json["macs_per_window"] <= dcase_macs}});
  for (const char* key : {"layers", "segments", "temperature"}) json.erase(key);
  return json;
}

std::string ensemble_text(const Ensemble& ensemble) {
  const std::vector<Model>& members = ensemble.members();
  if (members.size() == 1) return model_text(members[0]);
  std::string text;
  for (size_t i = 0; i < members.size(); ++i)
    text += fmt::format("Member {} of {}\n{}\n", i + 1, members.size(), model_text(members[i]));
  return text;
}

class Info : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.describe("Show a model's or a recipe's layers, shapes and cost", "soundmark info multires --classes 15");
    arguments.text("MODEL", recipe_.name, "A trained model, a recipe's name, or a .toml recipe");
    arguments.number("--classes", classes_, {2, most_classes}, "For a recipe: the number of classes");
    recipe_.declare_set(arguments);
    arguments.flag("--settings", settings_, "Print the resolved recipe instead, with every setting explained");
  }

  ExitStatus run(Context& context) override {
    const Ensemble ensemble = load();
    const Model& model = ensemble.members()[0];
    if (settings_) {
      context.console.result(context.json ? json_line({{"recipe", model.recipe}}) : printable(model.recipe, true));
    } else {
      context.console.result(context.json ? json_line(ensemble_json(ensemble)) : ensemble_text(ensemble));
    }
    return exit_done;
  }

 private:
  Ensemble load() const {
    const Path path = recipe_.name;
    const bool is_recipe = std::ranges::count(recipe_names(), recipe_.name) > 0 ||
                           lower(path.extension().native()) == ".toml" ||
                           (!exists(path) && !path.has_extension() && !path.has_parent_path());
    if (!is_recipe) {
      if (!recipe_.assignments.empty()) throw UsageError("--set changes a recipe, not a trained model");
      return load_ensemble(path);
    }
    const Recipe recipe = recipe_.load();
    Model model{.front_end = recipe.front_end, .graph = recipe.graph(classes_), .recipe = recipe.toml()};
    for (Index i = 1; i <= classes_; ++i) model.labels.push_back(fmt::format("class{}", i));
    return Ensemble({model});
  }

  RecipeArguments recipe_{.name = {}};
  Index classes_ = 10;
  bool settings_ = false;
};

}  // namespace

std::unique_ptr<Command> info_command() { return std::make_unique<Info>(); }

}  // namespace soundmark
