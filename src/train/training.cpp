#include "train/training.h"

#include <optional>

#include <nlohmann/json.hpp>

#include "audio/audio_files.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/model_file.h"
#include "train/training_run.h"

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
  if (!job.from.empty()) hash.add("from " + fair_models(job.from, dataset, job)[0].fingerprint);
  for (const Path& teacher : job.teachers) {
    for (const Path& file : model_files(teacher)) hash.add("teacher " + hash_file(file));
  }
  hash.add(fmt::format("{} {} {}", Fields::identity(recipe), job.channel, ranks));
  for (const Index i : job.clips) {
    const Clip& clip = dataset.clips[i];
    hash.add(fmt::format("\n{}\t{}\t{}", clip.content, dataset.labels[clip.label],
                         clip.group < 0 ? "" : dataset.groups[clip.group]));
  }
  return hash.hex();
}

/// Says which setting a stored model has otherwise, where that is the difference.
std::string difference(const Model& stored, Recipe recipe) {
  Recipe old = read_recipe(stored.recipe);
  const Json changes = Json::diff(Fields::of(old).json(), Fields::of(recipe).json());
  if (changes.empty()) return {};
  const std::string path = changes[0].at("path");
  const std::vector<std::string_view> parts = split(path, '/');
  return fmt::format(" ({}.{} differs)", parts.at(1), parts.at(2));
}

std::string difference(const Checkpoint& /*stored*/, const Recipe& /*recipe*/) { return {}; }

/// What `load` makes of the file, if it is there and is this job's.
template <class Stored>
std::optional<Stored> load_own(const Path& path, Stored (*load)(const Path&), const std::string& fingerprint,
                               const Job& job) {
  if (is_directory(path)) throw Error("{} is a folder; give the path of a file to write", path);
  if (!exists(path) || is_empty(path)) return std::nullopt;
  std::string cause = fmt::format("{} comes from other data or settings", path);
  try {
    Stored stored = load(path);
    if (stored.fingerprint == fingerprint) return stored;
    cause += difference(stored, job.recipe);
  } catch (const InputError& error) {
    cause = error.what();
  }
  if (!job.overwrite) throw Error("{}. To replace it, give --overwrite; to keep it, choose another output", cause);
  return std::nullopt;
}

Model load_trained(const Path& path) { return load_models(path)[0]; }

}  // namespace

void check_output(const Dataset& dataset, const Job& job) {
  const std::string fingerprint = job_fingerprint(dataset, job, 1);
  if (!load_own(job.output, load_trained, fingerprint, job)) {
    load_own(checkpoint_path(job.output), load_checkpoint, fingerprint, job);
  }
}

Timing train_model(const Dataset& dataset, const Job& job, const Resources& resources) {
  const Team& team = resources.team;
  std::optional<OutputLock> lock;
  if (team.leads()) lock.emplace(job.output);
  const std::string fingerprint = job_fingerprint(dataset, job, team.size());
  const CheckpointOptions checkpoints{checkpoint_path(job.output), job.checkpoint_every_s};
  if (team.any(load_own(job.output, load_trained, fingerprint, job).has_value())) {
    resources.observer.note(fmt::format("{} is already trained on this data with these settings.", job.output));
    return {};
  }
  Checkpoint now = load_own(checkpoints.path, load_checkpoint, fingerprint, job).value_or(Checkpoint{fingerprint});
  const bool resumed = now.step > 0 || now.network > 0;
  if (team.any(resumed) && team.any(!resumed))
    throw Error("{} must be in a folder that all ranks share", checkpoints.path);
  if (resumed) resources.observer.note(fmt::format("Resuming from step {} of {}.", now.step, checkpoints.path));

  TrainingRun run(dataset, job, resources);
  run.train(checkpoints, now);
  if (team.leads()) {
    const Model model = run.finish(now);
    write_file(history_path(job.output), history_csv(now.history));
    write_file(recipe_path(job.output), model.recipe);
    save_models({&model, 1}, job.output);
    remove(checkpoints.path);
  }
  team.any(true);
  return {run.cache_seconds(), run.examples_per_second()};
}

}  // namespace soundmark
