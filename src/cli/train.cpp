#include "cli/train.h"

#include <fmt/ranges.h>

#include <array>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "model/model_file.h"

namespace soundmark {
namespace {

struct Shorthand {
  const char* flag;
  const char* key;
  const char* help;
};

constexpr std::array<Shorthand, 4> shorthands = {{
    {"--epochs", "epochs", "Passes over the data"},
    {"--steps", "steps", "Exactly this many updates, which the schedule then spans"},
    {"--batch-size", "batch_size", "Examples in a step"},
    {"--learning-rate", "learning_rate", "The schedule's peak"},
}};

bool same_networks(const Recipe& a, const Recipe& b) {
  return Fields::identity(a.front_end) == Fields::identity(b.front_end) &&
         Fields::identity(a.network) == Fields::identity(b.network) && a.training.networks == b.training.networks &&
         !a.training.adapt_window;
}

class Train : public Command {
 public:
  enum class Kind { train, crossval, study };

  explicit Train(Kind kind) : kind_(kind), request_{.every_fold = kind != Kind::train} {}

  void declare(Arguments& arguments) override {
    if (kind_ == Kind::study) {
      arguments.describe("Cross-validate a table of variants, such as a paper's",
                         "soundmark study multires TUT-2017 -o table");
      arguments.text("NAME", recipe_.name, fmt::format("A TOML file, or one of {}", fmt::join(study_names(), ", ")));
    } else if (kind_ == Kind::crossval) {
      arguments.describe("Train and score every fold",
                         "soundmark crossval my-clips -o results --recipe dcnn-bi --seeds 1,2");
    }
    if (request_.every_fold) {
      arguments.text("-o,--output", request_.output, "A folder for the models, predictions and report.html");
      arguments.text("--seed,--seeds", seeds_, "One seed, or several with commas between them");
    } else {
      arguments.describe("Train a model on labelled audio", "soundmark train my-clips -o scenes.model");
      arguments.text("-o,--output", request_.output, "The model to write; its history, recipe and report go beside it");
      arguments.number("--fold", request_.fold, {0, 1000},
                       "Train on this fold's training side, and score its test side");
      arguments.text("--seed", seeds_, "Decides the first weights and the examples");
    }
    arguments.require("--output");
    if (kind_ == Kind::study) {
      recipe_.declare_set(arguments);
    } else {
      recipe_.declare(arguments);
      arguments.text("--from", request_.from,
                     "Fine-tune this model, with its own recipe unless --recipe names another");
    }
    arguments.texts("--teacher", request_.teachers,
                    "Distil this model, folder of models, or .csv or .tsv table of logits");
    for (size_t i = 0; i < shorthands.size(); ++i)
      arguments.text(shorthands.at(i).flag, values_.at(i), shorthands.at(i).help);
    arguments.choice("--device", request_.device.kind, {"auto", "cpu", "cuda"}, "auto takes a GPU when there is one");
    arguments.flag("--plain", request_.device.plain, "Use LibTorch's own operations, and none of the tuned kernels");
    request_.data.declare(arguments);
    arguments.text("--train-list", request_.train_list,
                   "Train on the clips that this list names, such as a DCASE 2024 subset");
    declare_channel(arguments, request_.channel);
    arguments.text("--cache", request_.cache, "The folder of cached features; by default ~/.cache/soundmark");
    arguments.number("--checkpoint-every", request_.checkpoint_every_s, {0, 1e9}, "Seconds between checkpoints");
    arguments.flag("--overwrite", request_.overwrite,
                   "Replace models and checkpoints that come from other data or settings");
  }

  ExitStatus run(Context& context) override {
    const auto& [epochs, steps, batch_size, learning_rate] = values_;
    if (!epochs.empty() && !steps.empty()) throw UsageError("give --epochs or --steps, not both");
    for (size_t i = 0; i < shorthands.size(); ++i) {
      if (!values_.at(i).empty())
        recipe_.assignments.push_back(fmt::format("training.{}={}", shorthands.at(i).key, values_.at(i)));
    }
    const Recipe base = base_recipe();
    std::set<Index> taken;
    for (const std::string_view seed : split(seeds_, ',')) {
      RecipeArguments seeded = recipe_;
      if (!seeds_.empty()) seeded.assignments.push_back(fmt::format("training.seed={}", seed));
      const Recipe recipe = seeded.apply(base);
      if (!request_.from.empty() && !same_networks(recipe, base)) {
        throw UsageError("with --from, the front end and the networks are those of {}, and cannot be set",
                         request_.from);
      }
      if (taken.insert(recipe.training.seed).second) request_.recipes.push_back(recipe);
    }
    if (taken.size() > 1 && !request_.every_fold) throw UsageError("train takes one seed; crossval takes several");
    request_.recipe_name = recipe_.name;
    return run_training(request_, context);
  }

 private:
  Recipe base_recipe() {
    if (kind_ == Kind::study) return request_.study.emplace(load_study(recipe_.name)).base;
    if (request_.from.empty()) return load_recipe(recipe_.name = recipe_.name.empty() ? "default" : recipe_.name);
    const Model source = load_models(request_.from)[0];
    const Recipe own = concerning(request_.from, [&] { return read_recipe(source.recipe); });
    Recipe recipe = recipe_.name.empty() ? own : load_recipe(recipe_.name);
    if (recipe_.name.empty()) recipe_.name = request_.from;
    recipe.front_end = source.front_end;
    recipe.network = own.network;
    recipe.training.networks = own.training.networks;
    recipe.training.adapt_window = false;
    return recipe;
  }

  Kind kind_;
  TrainingRequest request_;
  RecipeArguments recipe_{.name = {}};
  std::string seeds_;
  std::array<std::string, shorthands.size()> values_;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<Train>(Train::Kind::train); }
std::unique_ptr<Command> crossval_command() { return std::make_unique<Train>(Train::Kind::crossval); }
std::unique_ptr<Command> study_command() { return std::make_unique<Train>(Train::Kind::study); }

}  // namespace soundmark
