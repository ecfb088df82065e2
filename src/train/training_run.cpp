#include "train/training_run.h"

#include <algorithm>
#include <set>

#include "audio/decoder.h"
#include "base/error.h"
#include "base/random.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "data/clip_reader.h"
#include "data/folds.h"
#include "data/names.h"
#include "model/graph_edits.h"
#include "recipe/adaptation.h"
#include "report/text_table.h"
#include "runtime/scorer.h"

namespace soundmark {
namespace {

constexpr Index most_measured_clips = 101;
constexpr Index most_calibration_clips = 2000;
constexpr Index most_calibration_windows = 12;  ///< For each clip.

Selection spread_sample(const Selection& all, Index most) {
  Selection sample(std::min(most, std::ssize(all)));
  for (Index i = 0; i < std::ssize(sample); ++i) sample[i] = all[spread(i, std::ssize(sample), std::ssize(all) - 1)];
  return sample;
}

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
  const bool spare = !hold_out(dataset, heard_, training.calibration, training.seed).test.empty();
  networks_ = training.networks + (training.calibrate_apart && spare ? 1 : 0);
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

Index TrainingRun::class_of(Index clip) const {
  return std::ranges::lower_bound(blank_.labels, dataset_.labels[dataset_.clips[clip].label]) - blank_.labels.begin();
}

std::string TrainingRun::prefix_of(Index network) const {
  return network < recipe_.training.networks ? copy_prefix(network, recipe_.training.networks) : "calibration.";
}

// Only the last network goes without them, so that the others learn from every location.
Fold TrainingRun::calibration_split(Index network) const {
  const TrainingOptions& training = recipe_.training;
  return hold_out(dataset_, heard_, network + 1 == networks_ ? training.calibration : 0, training.seed);
}

Task TrainingRun::make_task(Index network) const {
  Task task{recipe_, blank_, &cache_};
  TrainingOptions& training = task.recipe.training;
  const Fold split = hold_out(dataset_, calibration_split(network).train, training.validation, training.seed);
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
    task.classes.push_back(class_of(stock.clip));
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

Model TrainingRun::joined(Tensors weights, Index networks, const std::vector<float>& view_weights) const {
  Model model = blank_;
  model.graph = side_by_side(blank_.graph, networks);
  model.tensors.merge(weights);
  model.tensors.merge(averaging_tensors(std::ssize(model.labels), networks, view_weights));
  return model;
}

/// The answers of the last network, which has `weights`.
std::vector<HeldOutClip> TrainingRun::score_held_out(const Tensors& weights,
                                                     const std::vector<float>& view_weights) const {
  Selection clips = calibration_split(networks_ - 1).test;
  if (source_) std::erase_if(clips, [&](Index i) { return source_->trained_on.contains(dataset_.clips[i].content); });
  if (clips.empty()) return {};
  const Scorer scorer(Ensemble({joined(weights, 1, view_weights)}), resources_.threads);
  const Index window = scorer.front_end().window_samples();
  const auto score = [&](ClipReader& reader, Index clip) {
    HeldOutClip own{class_of(clip)};
    Scores scores;
    for (const Index start : spread_sample(cover(reader.open(clip).size(), window), most_calibration_windows)) {
      scorer.score_window(reader.piece(start, window), scores);
      if (!scores.silent) own.windows.emplace_back(scores.probabilities.begin(), scores.probabilities.end());
    }
    return own;
  };
  std::vector<HeldOutClip> scored;
  const ClipPass pass{dataset_, scorer.front_end().sample_rate, job_.channel, resources_.threads};
  pass.in_order(spread_sample(clips, most_calibration_clips), score, [&](Index, HeldOutClip& clip) {
    if (!clip.windows.empty()) scored.push_back(std::move(clip));
  });
  return scored;
}

std::vector<float> TrainingRun::choose_view_weights(const Tensors& last) const {
  if (blank_.graph.views().size() == 1) return {1};
  std::vector<float> weights = weigh_views(score_held_out(last, {1, 0}), score_held_out(last, {0, 1}));
  // Without locations, held-out clips may share a place with the others, and that flatters the spectrum most.
  if (std::ranges::any_of(heard_, [&](Index clip) { return dataset_.clips[clip].group < 0; })) weights[0] = 1;
  resources_.observer.note(fmt::format("The texture weighs {:.2f} and the spectrum {:.2f}.", weights[0], weights[1]));
  return weights;
}

Model TrainingRun::finish(const Checkpoint& checkpoint) const {
  Tensors others = checkpoint.finished;
  const Tensors last = take_prefixed(others, prefix_of(networks_ - 1));
  const std::vector<float> view_weights = choose_view_weights(last);
  const Index kept = recipe_.training.networks;
  Model model = joined(kept < networks_ ? others : checkpoint.finished, kept, view_weights);
  model.fingerprint = checkpoint.fingerprint;
  std::vector<std::string> hashes;
  for (const Index clip : heard_) hashes.push_back(dataset_.clips[clip].content);
  model.trained_on = ClipSketch(hashes);
  model.trained_on.add(lessons_.trained_on);
  if (source_) model.trained_on.add(source_->trained_on);
  if (recipe_.training.calibration == 0) return model;

  const std::vector<HeldOutClip> held_out = score_held_out(last, view_weights);
  if (held_out.empty()) {
    resources_.observer.warn(
        "the probabilities are not calibrated, and no answer will be marked uncertain: that needs a class with a "
        "second "
        "location that the model has not heard");
    return model;
  }
  model.calibration = fit_calibration(held_out);
  if (kept < networks_) model.calibration.temperature *= sharpening(recipe_.training.calibration, std::ssize(held_out));
  resources_.observer.note(
      fmt::format("Calibrated on {} held out from the training side. Answers below {} are uncertain.",
                  counted(std::ssize(held_out), "clip"), percent(model.calibration.threshold)));
  return model;
}

}  // namespace soundmark
