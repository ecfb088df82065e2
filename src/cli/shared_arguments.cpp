#include "cli/shared_arguments.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "audio/audio_files.h"
#include "audio/decoder.h"
#include "base/error.h"
#include "data/folds.h"

namespace soundmark {

void DataArguments::declare(Arguments& arguments, const std::string& name) {
  arguments.text(name, data,
                 "A DCASE folder, a table, label tracks, or a folder with meta.csv or a subfolder for each class");
  arguments.text("--audio", audio, "The folder of the recordings, if they are not with the table or the label tracks");
  arguments.number("--folds", fold_count, {2, 100},
                   "Make this many folds by location; 4 if the data set has none of its own");
  arguments.text("--file-column", columns.file, "The table's column of audio files");
  arguments.text("--label-column", columns.label, "Its column of labels");
  arguments.text("--group-column", columns.group, "Its column of locations, or none");
  arguments.text("--device-column", columns.device, "Its column of recording devices, or none");
  arguments.text("--fold-column", columns.fold, "Its column of folds, or none");
  arguments.text("--start-column", columns.start, "Its column of the times at which stretches start, or none");
  arguments.text("--end-column", columns.end, "Its column of the times at which they end, or none");
}

Dataset DataArguments::load(Context& context) const { return load_dataset(data, columns, context.console, audio); }

std::vector<Fold> DataArguments::folds(Dataset& dataset, Context& context) const {
  if (!dataset.folds.empty() && !fold_count) return dataset.folds;
  fingerprint(dataset, dataset.all(), context.threads, context.console);
  return make_folds(dataset, dataset.all(), fold_count.value_or(usual_folds), 0);
}

Fold DataArguments::fold(std::optional<Index> number, Dataset& dataset, Context& context) const {
  if (!number) return {.test = dataset.all()};
  std::vector<Index> numbers;
  for (Fold& candidate : folds(dataset, context)) {
    if (candidate.number == number) return std::move(candidate);
    numbers.push_back(candidate.number);
  }
  throw UsageError("{} has no fold {}; it has {}", data, *number, fmt::join(numbers, ", "));
}

void RecipeArguments::declare(Arguments& arguments) {
  arguments.text("--recipe", name, fmt::format("A TOML file, or one of {}", fmt::join(recipe_names(), ", ")));
  declare_set(arguments);
}

void RecipeArguments::declare_set(Arguments& arguments) {
  arguments.texts("--set", assignments, "section.key=value; `soundmark info RECIPE --settings` lists them");
}

void RecipeArguments::assign(Recipe& recipe) const {
  try {
    for (const std::string& assignment : assignments) recipe.set(assignment);
  } catch (const InputError& error) {
    throw UsageError("{}", error.what());
  }
}

Recipe RecipeArguments::load() const { return apply(load_recipe(name)); }

Recipe RecipeArguments::apply(Recipe recipe) const {
  assign(recipe);
  // The resolved recipe is written elsewhere, where a relative path would mean another folder.
  if (std::string& folder = recipe.augment.microphones; !folder.empty()) folder = absolute(Path(folder));
  try {
    recipe.graph(2);
  } catch (const InputError& error) {
    if (assignments.empty()) throw InputError("{}: {}", name, error.what());
    throw UsageError("{}", error.what());
  }
  return recipe;
}

std::vector<std::string> gather_audio(const std::vector<std::string>& given, Index& failures, Console& console) {
  std::vector<std::string> files;
  for (const std::string& name : given) {
    try {
      std::ranges::copy(audio_at(name), std::back_inserter(files));
    } catch (const InputError& error) {
      console.error(error.what());
      ++failures;
    }
  }
  return files;
}

void declare_channel(Arguments& arguments, Index& channel) {
  arguments.number("--channel", channel, {0, most_channels}, "Use this channel, counted from 1; 0 is the mean of all");
}

void refuse_taken(const Path& path, bool overwrite) {
  if (!overwrite && exists(path) && !is_empty(path)) {
    throw Error("{} is already there. To write over it, give --overwrite; to keep it, choose another output", path);
  }
}

}  // namespace soundmark
