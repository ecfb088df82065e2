#include "train/training_run.h"

#include <algorithm>
#include <set>

#include "audio/decoder.h"
#include "base/error.h"
#include "base/random.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "data/folds.h"
#include "data/names.h"
#include "recipe/adaptation.h"
#include "train/calibrator.h"

namespace soundmark {
namespace {

constexpr Index most_measured_clips = 101;

/// It decodes no more than `enough_s`.
double duration_up_to(double enough_s, const Dataset& dataset, const Clip& clip) {
  if (clip.stretch) return clip.stretch->end_s - clip.stretch->start_s;
  Decoder decoder(dataset.path(clip));
  double seconds = 0;
  for (AudioBlock block; seconds < enough_s && (block = decoder.next()).frames > 0;) {
    seconds += static_cast<double>(block.frames) / static_cast<double>(block.sample_rate);
  }
  return seconds;
}

Recipe fitted_recipe(const Dataset& dataset, const Job& job) {
  Recipe recipe = job.recipe;
  if (!recipe.training.adapt_window) return recipe;
  std::vector<double> durations_s;
  for (const Index clip : spread_sample(job.clips, most_measured_clips)) {
    durations_s.push_back(duration_up_to(recipe.front_end.window_s, dataset, dataset.clips[clip]));
  }
  adapt_window(recipe, durations_s);
  return recipe;
}

std::optional<Model> source_model(const Dataset& dataset, const Job& job) {
  return job.from.empty() ? std::nullopt : std::optional(fair_models(job.from, dataset, job)[0]);
}

std::vector<std::string> names_used(const Dataset& dataset, const Selection& clips, Index Clip::* member,
                                    const std::vector<std::string>& names) {
  std::set<std::string> used;
  for (const Index clip : clips) {
    if (dataset.clips[clip].*member >= 0) used.insert(names[dataset.clips[clip].*member]);
  }
  return {used.begin(), used.end()};
}

Model blank_model(const Dataset& dataset, const Job& job, const Recipe& recipe) {
  Model model{.front_end = recipe.front_end,
              .labels = names_used(dataset, job.clips, &Clip::label, dataset.labels),
              .recipe = job.recipe.toml(),
              .devices = names_used(dataset, job.clips, &Clip::device, dataset.devices)};
  if (std::ssize(model.labels) < 2) {
    throw InputError("the training side of {} has {}; a classifier needs 2 or more", dataset.source,
                     counted(std::ssize(model.labels), "class"));
  }
  model.graph = recipe.network_graph(std::ssize(model.labels));
  const Tensors all = initial_tensors(model.graph, 0);
  for (const char* name : {input_mean, input_scale}) model.tensors[name] = all.at(name);
  return model;
}

}  // namespace

TrainingRun::TrainingRun(const Dataset& dataset, const Job& job, const Resources& resources)
    : dataset_(dataset),
      job_(job),
      resources_(resources),
      source_(source_model(dataset, job)),
      recipe_(fitted_recipe(dataset, job)),
      blank_(blank_model(dataset, job, recipe_)),
      cache_(job.cache, recipe_.front_end, job.channel),
      builder_{dataset,
               cache_,
               job.channel,
               resources.threads,
               resources.observer,
               static_cast<double>(resources.team.rank()) / static_cast<double>(resources.team.size())} {
  for (const Names known(blank_.labels); const std::string& label : source_ ? source_->labels : blank_.labels) {
    if (known.find(label) < 0)
      resources.observer.warn(
          fmt::format("the new model lacks the class '{}' of {}, as no clip has it", label, job.from));
  }
  lessons_ = ask_teachers(dataset, job, blank_.labels, resources);
  const Stopwatch caching;
  stock_originals();
  cache_seconds_ = caching.seconds();
  const TrainingOptions& training = recipe_.training;
  calibration_split_ = hold_out(dataset_, heard_, training.calibration, training.seed);
  networks_ = training.networks + (training.calibrate_apart && !calibration_split_.test.empty() ? 1 : 0);
}

void TrainingRun::stock_originals() {
  originals_ = builder_.stock_clips(job_.clips);
  double samples = 0;
  for (const Stock& stock : originals_) {
    heard_.push_back(stock.clip);
    samples += static_cast<double>(stock.windows * recipe_.front_end.window_samples());
  }
  if (names_used(dataset_, heard_, &Clip::label, dataset_.labels) != blank_.labels) {
    throw InputError(
        "a class of {} has nothing but digital silence to train on; leave it out, since silence is "
        "recognised without training",
        dataset_.source);
  }
  adapt_steps(recipe_.training, samples / static_cast<double>(recipe_.front_end.sample_rate));
  if (source_) {
    for (auto& [name, tensor] : blank_.tensors) tensor = source_->tensors.at(name);
    return;
  }
  const Selection validation = hold_out(dataset_, heard_, recipe_.training.validation, recipe_.training.seed).test;
  std::vector<Stock> measured = originals_;
  std::erase_if(measured, [&](const Stock& stock) { return std::ranges::binary_search(validation, stock.clip); });
  measure_standardisation(cache_, measured, blank_.tensors);
}

std::string TrainingRun::prefix_of(Index network) const {
  return network < recipe_.training.networks ? copy_prefix(network, recipe_.training.networks) : "calibration.";
}

Task TrainingRun::make_task(Index network) const {
  Task task{recipe_, blank_, &cache_};
  TrainingOptions& training = task.recipe.training;
  // Only the last network goes without the clips to calibrate on, so that the others learn from every location.
  const Selection& clips = network + 1 == networks_ ? calibration_split_.train : heard_;
  const Fold split = hold_out(dataset_, clips, training.validation, training.seed);
  if (training.validation > 0 && split.test.empty()) {
    throw InputError(
        "no location can be spared for validation, as each class of {} needs one to train on; add "
        "locations, or give --set training.validation=0 --set training.schedule=cosine",
        dataset_.source);
  }
  if (network > 0) training.seed = static_cast<Index>(Random("network", {training.seed, network}).bits() >> 16);
  task.model.tensors.merge(initial_tensors(task.model.graph, training.seed));
  if (source_) concerning(job_.from, [&] { start_from(*source_, network % training.networks, recipe_, task.model); });

  std::vector<Stock> validation;
  for (const Stock& stock : originals_) {
    if (std::ranges::binary_search(split.train, stock.clip)) task.stocks.push_back(stock);
    if (std::ranges::binary_search(split.test, stock.clip)) validation.push_back(stock);
  }
  AugmentOptions augment = recipe_.augment;
  augment.pool_gb *= job_.pool_share;
  const std::vector<Stock> variants = builder_.stock_variants(task.stocks, augment);
  task.stocks.insert(task.stocks.end(), variants.begin(), variants.end());
  task.training_count = std::ssize(task.stocks);
  task.stocks.insert(task.stocks.end(), validation.begin(), validation.end());
  task.teacher_logits = lessons_.logits;

  Index bytes = 0;
  for (const Stock& stock : task.stocks) {
    task.classes.push_back(class_of(blank_, dataset_, stock.clip));
    bytes += cache_.bytes(stock.entry);
  }
  std::string which;
  if (network == training.networks) {
    which = "Again, to calibrate: ";
  } else if (training.networks > 1) {
    which = fmt::format("Network {} of {}: ", network + 1, training.networks);
  }
  resources_.observer.note(fmt::format("{}{} to train on, {} and {} to validate on. Their features take {} in {}.",
                                       which, counted(std::ssize(split.train), "clip"),
                                       counted(std::ssize(variants), "augmented signal"),
                                       counted(std::ssize(validation), "clip"), size_text(bytes), cache_.folder()));
  return task;
}

void TrainingRun::train(const CheckpointOptions& checkpoints, Checkpoint& checkpoint) {
  while (checkpoint.network < networks_) {
    const Stopwatch caching;
    const Task task = make_task(checkpoint.network);
    cache_seconds_ += caching.seconds();
    const LoopResult end = run_loop(task, resources_, checkpoints, checkpoint);
    examples_per_second_ = end.examples_per_second;
    add_prefixed(end.weights, prefix_of(checkpoint.network), checkpoint.finished);
    checkpoint = {.fingerprint = checkpoint.fingerprint,
                  .history = end.history,
                  .network = checkpoint.network + 1,
                  .finished = checkpoint.finished};
    if (networks_ > 1 && resources_.team.leads()) save_checkpoint(checkpoint, checkpoints.path);
  }
}

Model TrainingRun::finish(const Checkpoint& checkpoint) const {
  const TrainingOptions& training = recipe_.training;
  const bool fade = recipe_.network.fade_spectrum;
  const bool extra = networks_ > training.networks;
  Tensors others = checkpoint.finished;
  Calibrator calibrator{
      dataset_,  calibration_split_.test, job_.channel, blank_, take_prefixed(others, prefix_of(networks_ - 1)), fade,
      resources_};
  if (source_) {
    std::erase_if(calibrator.held_out,
                  [&](Index i) { return source_->trained_on.contains(dataset_.clips[i].content); });
  }
  const std::vector<float> view_weights =
      calibrator.view_weights(std::ranges::all_of(heard_, [&](Index i) { return dataset_.clips[i].group >= 0; }));
  Model model = joined_model(blank_, extra ? others : checkpoint.finished, {training.networks, fade}, view_weights);
  if (training.calibration > 0)
    model.calibration = calibrator.calibration(view_weights, extra ? training.calibration : 0);
  model.fingerprint = checkpoint.fingerprint;
  std::vector<std::string> hashes;
  for (const Index clip : heard_) hashes.push_back(dataset_.clips[clip].content);
  model.trained_on = ClipSketch(hashes);
  model.trained_on.add(lessons_.trained_on);
  if (source_) model.trained_on.add(source_->trained_on);
  return model;
}

}  // namespace soundmark
