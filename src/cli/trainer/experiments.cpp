#include "cli/trainer/experiments.h"

#include <algorithm>

#include "base/error.h"
#include "cli/results.h"
#include "data/folds.h"
#include "model/model_file.h"

namespace soundmark {

History Experiment::history() const {
  const Path path = history_path(job.output);
  return exists(path) ? parse_history(read_file(path, most_table_bytes)) : History();
}

std::vector<Fold> choose_folds(const TrainingRequest& request, Dataset& dataset, Context& context) {
  std::vector<Fold> folds = {{.train = dataset.all()}};
  if (request.every_fold) folds = request.data.folds(dataset, context);
  if (request.fold) folds = {request.data.fold(request.fold, dataset, context)};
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

std::vector<Experiment> plan_experiments(const TrainingRequest& request, const std::vector<Recipe>& recipes,
                                         const std::vector<Fold>& folds, const Path& output) {
  std::vector<Experiment> experiments;
  for (const Recipe& recipe : recipes) {
    for (const Fold& fold : folds) {
      const Job job{.recipe = recipe,
                    .clips = fold.train,
                    .test = fold.test,
                    .output = request.every_fold
                                  ? output / fmt::format("fold{}-seed{}.model", fold.number, recipe.training.seed)
                                  : output,
                    .cache = request.cache.empty() ? default_cache_folder() : Path(request.cache),
                    .from = request.from,
                    .teachers = {request.teachers.begin(), request.teachers.end()},
                    .channel = request.channel,
                    .checkpoint_every_s = request.checkpoint_every_s,
                    .overwrite = request.overwrite};
      experiments.push_back({job, &fold});
    }
  }
  return experiments;
}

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
    try {
      timing = train_model(dataset, experiments[i].job, resources);
    } catch (const Error& error) {
      if (!request.study) throw;
      throw Error("{}: {}", experiments[i].job.output, error.what());
    }
  }
  team.any(true);
  return timing;
}

void test_experiment(const Experiment& experiment, Trials& trials, Context& context) {
  const auto& [job, fold] = experiment;
  const Path answers = job.output.native() + ".predictions.tsv";
  if (fold->test.empty()) {
    remove(answers);  // those of a model that this one replaced
  } else {
    write_file(answers, test_model(load_ensemble(job.output), *fold, experiment.run(), job.channel, trials, context));
  }
}

}  // namespace soundmark
