#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/results.h"
#include "cli/train.h"
#include "data/folds.h"
#include "report/evaluation_output.h"
#include "report/run_report.h"
#include "train/training.h"

namespace soundmark {
namespace {

/// One model to train, and the clips to score it on.
struct Experiment {
  Job job;
  const Fold* fold;
};

/// The folds to run, checked and fingerprinted. Training on everything is a fold with no test side.
std::vector<Fold> choose_folds(const TrainingRequest& request, Dataset& dataset, Context& context) {
  std::vector<Fold> folds = {{.train = dataset.all()}};
  if (request.every_fold) folds = request.data.folds(dataset, context);
  if (request.fold) folds = {request.data.fold(*request.fold, dataset, context)};
  const Selection listed = request.train_list.empty() ? Selection() : select_listed(dataset, request.train_list);
  Selection used;
  for (Fold& fold : folds) {
    if (!request.train_list.empty()) {
      fold.train.clear();
      std::ranges::set_difference(listed, fold.test, std::back_inserter(fold.train));
    }
    used.insert(used.end(), fold.train.begin(), fold.train.end());
    used.insert(used.end(), fold.test.begin(), fold.test.end());
  }
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  fingerprint(dataset, used, context.threads, context.console);
  if (!folds[0].test.empty()) {
    for (const std::string& problem : fold_problems(dataset, folds)) context.console.warn(problem);
  }
  return folds;
}

std::vector<Experiment> plan_experiments(const TrainingRequest& request, const std::vector<Fold>& folds) {
  const Path cache = request.cache.empty() ? default_cache_folder() : Path(request.cache);
  std::vector<Experiment> experiments;
  for (const Recipe& recipe : request.recipes) {
    for (const Fold& fold : folds) {
      Path output = request.output;
      if (request.every_fold) output /= fmt::format("fold{}-seed{}.model", fold.number, recipe.training.seed);
      experiments.push_back(
          {{recipe, fold.train, output, cache, request.channel, request.checkpoint_every_s, request.overwrite}, &fold});
    }
  }
  return experiments;
}

/// A team trains one model together, but shares out the models of a cross-validation. Returns the last one's timing.
Timing train_all(const TrainingRequest& request, const Dataset& dataset, const std::vector<Experiment>& experiments,
                 const Team& team, Context& context) {
  ThreadPool threads(context.asked_threads.value_or(
      std::min(available_threads(), ceil_div(std::thread::hardware_concurrency(), team.local_size()))));
  const Resources resources{threads, request.every_fold ? team.solo() : team, request.device, context.console};
  // Better now than after hours of training.
  for (size_t i = 0; i < experiments.size() && request.every_fold; ++i) check_output(dataset, experiments[i].job);
  Timing timing;
  for (Index i = 0; i < std::ssize(experiments); ++i) {
    if (request.every_fold && i % team.size() != team.rank()) continue;
    if (request.every_fold)
      context.console.note(fmt::format("Model {} of {}: {}", i + 1, experiments.size(), experiments[i].job.output));
    timing = train_model(dataset, experiments[i].job, resources);
  }
  team.any(true);
  return timing;
}

ExitStatus report_results(const TrainingRequest& request, const Dataset& dataset,
                          const std::vector<Experiment>& experiments, const Timing& timing, double seconds,
                          Context& context) {
  Trials trials(dataset);
  RunReport report{.title = fmt::format("{} on {}", request.recipe_name, request.data.data),
                   .recipe = request.recipes[0].toml(),
                   .channel = request.channel};
  Index steps = 0;
  Index tests = 0;
  for (const auto& [job, fold] : experiments) {
    const Path history_file = history_path(job.output);
    const History history = exists(history_file) ? parse_history(read_file(history_file, most_table_bytes)) : History();
    if (!history.empty()) {
      steps += static_cast<Index>(history.back().step);
      report.histories.push_back(history);
    }
    const Path answers = job.output.native() + ".predictions.tsv";
    if (fold->test.empty()) {
      remove(answers);  // those of a model that this one replaced
      continue;
    }
    const std::string table = test_model(load_model(job.output), *fold, {fold->number, job.recipe.training.seed},
                                         job.channel, trials, context);
    write_file(answers, table);
    tests += std::ssize(fold->test);
  }
  if (tests > 0) report.trials = &trials;
  report.warnings = context.console.warnings();
  const Path report_path =
      request.every_fold ? Path(request.output) / "report.html" : Path(request.output + ".report.html");
  write_file(report_path, report_html(report));
  if (request.every_fold)
    write_file(Path(request.output) / "scores.json", json_line(evaluation_json(trials, evaluate(trials))));

  const Json facts = {{"output", request.output},
                      {"report", report_path},
                      {"steps", steps},
                      {"seconds", seconds},
                      {"cache_seconds", timing.cache_seconds},
                      {"examples_per_second", timing.examples_per_second ? Json(*timing.examples_per_second) : Json()}};
  if (tests > 0) print_scores(trials, facts, context);
  if (tests == 0 && context.json) context.console.result(json_line(facts));
  context.console.note(fmt::format("Wrote {} and {} in {}.",
                                   request.every_fold ? counted(std::ssize(experiments), "model") : request.output,
                                   report_path, duration_text(seconds)));
  return status_of(std::ssize(trials.outcomes), tests);
}

}  // namespace

ExitStatus run_training(const TrainingRequest& request, Context& context) {
  const Stopwatch watch;
  const Team team = Team::launched();
  if (!team.leads()) context.console.mute();
  std::optional<OutputLock> lock;
  if (request.every_fold && team.leads()) lock.emplace(Path(request.output) / "report.html");
  Dataset dataset = request.data.load(context);
  const std::vector<Fold> folds = choose_folds(request, dataset, context);
  const std::vector<Experiment> experiments = plan_experiments(request, folds);
  const Timing timing = train_all(request, dataset, experiments, team, context);
  team.finish();
  return team.leads() ? report_results(request, dataset, experiments, timing, watch.seconds(), context) : exit_done;
}

}  // namespace soundmark
