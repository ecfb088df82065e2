#include "train/training.h"

#include <algorithm>
#include <optional>
#include <set>

#include "audio/audio_files.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "data/folds.h"
#include "train/loop.h"

namespace soundmark {
namespace {

/// A hash of all that decides the weights. It follows the content of files, and not their place.
std::string job_fingerprint(const Dataset& dataset, const Job& job, Index ranks) {
  Recipe recipe = job.recipe;
  Hash hash;
  if (!recipe.augment.microphones.empty()) {
    for (const Path& response : find_audio(std::exchange(recipe.augment.microphones, {})))
      hash.add(hash_file(response));
  }
  hash.add(fmt::format("{} {} {}", Fields::identity(recipe), job.channel, ranks));
  for (const Index i : job.clips) {
    const Clip& clip = dataset.clips[i];
    hash.add(fmt::format("\n{}\t{}\t{}", clip.content, dataset.labels[clip.label],
                         clip.group < 0 ? "" : dataset.groups[clip.group]));
  }
  return hash.hex();
}

/// What `load` makes of the file, if it is there and is this job's.
template <class Stored>
std::optional<Stored> load_own(const Path& path, Stored (*load)(const Path&), const std::string& fingerprint,
                               bool overwrite) {
  if (is_directory(path)) throw Error("{} is a folder; give the path of a file to write", path);
  if (!exists(path) || is_empty(path)) return std::nullopt;
  std::string cause = fmt::format("{} comes from other data or settings", path);
  try {
    Stored stored = load(path);
    if (stored.fingerprint == fingerprint) return stored;
  } catch (const InputError& error) {
    cause = error.what();
  }
  if (!overwrite) throw Error("{}. To replace it, give --overwrite; to keep it, choose another output", cause);
  return std::nullopt;
}

std::vector<std::string> names_used(const Dataset& dataset, const Selection& clips, Index Clip::* member,
                                    const std::vector<std::string>& names) {
  std::set<std::string> used;
  for (const Index clip : clips) {
    if (dataset.clips[clip].*member >= 0) used.insert(names[dataset.clips[clip].*member]);
  }
  return {used.begin(), used.end()};
}

Model initial_model(const Dataset& dataset, const Job& job) {
  Model model{.front_end = job.recipe.front_end,
              .labels = names_used(dataset, job.clips, &Clip::label, dataset.labels),
              .recipe = job.recipe.toml(),
              .devices = names_used(dataset, job.clips, &Clip::device, dataset.devices)};
  if (std::ssize(model.labels) < 2 || std::ssize(model.labels) > most_classes) {
    throw InputError("the training side of {} has {}; a classifier needs 2 to {}", dataset.source,
                     counted(std::ssize(model.labels), "class"), most_classes);
  }
  model.graph = job.recipe.graph(std::ssize(model.labels));
  model.tensors = initial_tensors(model.graph, job.recipe.training.seed);
  return model;
}

void stock_task(const Dataset& dataset, const Job& job, const Resources& resources, Task& task) {
  const TrainingOptions& training = job.recipe.training;
  const CorpusBuilder builder{dataset,
                              *task.cache,
                              job.channel,
                              resources.threads,
                              resources.observer,
                              static_cast<double>(resources.team.rank()) / static_cast<double>(resources.team.size())};
  const std::vector<Stock> originals = builder.stock_clips(job.clips);
  Selection heard(originals.size());
  std::ranges::transform(originals, heard.begin(), &Stock::clip);
  if (names_used(dataset, heard, &Clip::label, dataset.labels) != task.model.labels) {
    throw InputError(
        "a class of {} has nothing but digital silence to train on; leave it out, since silence is "
        "recognised without training",
        dataset.source);
  }
  const Fold split = hold_out(dataset, heard, training.validation, training.seed);
  if (training.validation > 0 && split.test.empty()) {
    throw InputError(
        "no location can be spared for validation, as each class of {} needs one to train on; add "
        "locations, or give --set training.validation=0 --set training.schedule=cosine",
        dataset.source);
  }
  std::vector<Stock> validation;
  for (const Stock& stock : originals)
    (std::ranges::binary_search(split.test, stock.clip) ? validation : task.stocks).push_back(stock);
  measure_standardisation(*task.cache, task.stocks, task.model.tensors);
  const std::vector<Stock> variants = builder.stock_variants(task.stocks, job.recipe.augment);
  task.stocks.insert(task.stocks.end(), variants.begin(), variants.end());
  task.training_count = std::ssize(task.stocks);
  task.stocks.insert(task.stocks.end(), validation.begin(), validation.end());

  Index bytes = 0;
  for (const Stock& stock : task.stocks) {
    const std::string& label = dataset.labels[dataset.clips[stock.clip].label];
    task.classes.push_back(std::ranges::lower_bound(task.model.labels, label) - task.model.labels.begin());
    bytes += task.cache->bytes(stock.entry);
  }
  resources.observer.note(fmt::format("{} to train on, {} and {} to validate on. Their features take {} in {}.",
                                      counted(std::ssize(split.train), "clip"),
                                      counted(std::ssize(variants), "augmented signal"),
                                      counted(std::ssize(validation), "clip"), size_text(bytes), task.cache->folder()));
}

}  // namespace

Path history_path(const Path& model) { return model.native() + ".history.csv"; }
Path recipe_path(const Path& model) { return model.native() + ".recipe.toml"; }
Path checkpoint_path(const Path& model) { return model.native() + ".checkpoint"; }

void check_output(const Dataset& dataset, const Job& job) {
  const std::string fingerprint = job_fingerprint(dataset, job, 1);
  if (!load_own(job.output, load_model, fingerprint, job.overwrite)) {
    load_own(checkpoint_path(job.output), load_checkpoint, fingerprint, job.overwrite);
  }
}

Timing train_model(const Dataset& dataset, const Job& job, const Resources& resources) {
  const Team& team = resources.team;
  std::optional<OutputLock> lock;
  if (team.leads()) lock.emplace(job.output);
  const std::string fingerprint = job_fingerprint(dataset, job, team.size());
  const CheckpointOptions checkpoints{checkpoint_path(job.output), job.checkpoint_every_s};
  if (team.any(load_own(job.output, load_model, fingerprint, job.overwrite).has_value())) {
    resources.observer.note(fmt::format("{} is already trained on this data with these settings.", job.output));
    return {};
  }
  Checkpoint start =
      load_own(checkpoints.path, load_checkpoint, fingerprint, job.overwrite).value_or(Checkpoint{fingerprint});
  if (team.any(start.step > 0) && team.any(start.step == 0))
    throw Error("{} must be in a folder that all ranks share", checkpoints.path);
  if (start.step > 0)
    resources.observer.note(fmt::format("Resuming from step {} of {}.", start.step, checkpoints.path));

  const FeatureCache cache(job.cache, job.recipe.front_end, job.channel);
  Task task{job.recipe, initial_model(dataset, job), &cache};
  task.model.fingerprint = fingerprint;
  const Stopwatch caching;
  stock_task(dataset, job, resources, task);
  const double cache_seconds = caching.seconds();
  const LoopResult end = run_loop(task, resources, checkpoints, std::move(start));
  if (team.leads()) {
    for (const auto& [name, tensor] : end.weights) task.model.tensors[name] = tensor;
    write_file(history_path(job.output), history_csv(end.history));
    write_file(recipe_path(job.output), task.model.recipe);
    save_model(task.model, job.output);
    remove(checkpoints.path);
  }
  team.any(true);
  return {cache_seconds, end.examples_per_second};
}

}  // namespace soundmark
