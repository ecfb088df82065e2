#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/results.h"
#include "cli/trainer/experiments.h"
#include "model/model_file.h"
#include "report/evaluation_output.h"
#include "report/run_report.h"

namespace soundmark {
namespace {

/// A folder of models is an ensemble, so those of other runs would join it unnoticed.
void warn_of_other_models(const Path& folder, const std::vector<Experiment>& experiments, Console& console) {
  std::vector<std::string> others;
  for (const Path& file : model_files(folder)) {
    if (std::ranges::none_of(experiments, [&](const Experiment& own) { return own.job.output == file; }))
      others.push_back(file);
  }
  if (!others.empty())
    console.warn("models of another run lie in the same folder, and are part of its ensemble:" +
                 indented_list(others, 5));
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
  for (const Experiment& experiment : experiments) {
    if (const History history = experiment.history(); !history.empty()) {
      steps += static_cast<Index>(history.back().step);
      report.histories.push_back(history);
    }
    test_experiment(experiment, trials, context);
    tests += std::ssize(experiment.fold->test);
  }
  const Evaluation evaluation = tests > 0 ? evaluate(trials) : Evaluation();
  if (tests > 0) report.trials = &trials;
  report.evaluation = &evaluation;
  if (request.every_fold) warn_of_other_models(request.output, experiments, context.console);
  report.warnings = context.console.warnings();
  const Path report_path =
      request.every_fold ? Path(request.output) / "report.html" : Path(request.output + ".report.html");
  write_file(report_path, report_html(report));
  if (request.every_fold)
    write_file(Path(request.output) / "scores.json", json_line(evaluation_json(trials, evaluation)));

  const Json facts = {{"output", request.output},
                      {"report", report_path},
                      {"steps", steps},
                      {"seconds", seconds},
                      {"cache_seconds", timing.cache_seconds},
                      {"examples_per_second", timing.examples_per_second ? Json(*timing.examples_per_second) : Json()}};
  if (tests > 0) print_scores(trials, evaluation, facts, context);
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
  context.console.outlast_reader();
  std::optional<OutputLock> lock;
  if (request.every_fold && team.leads()) lock.emplace(Path(request.output) / "report.html");
  Dataset dataset = request.data.load(context);
  const std::vector<Fold> folds = choose_folds(request, dataset, context);
  if (request.study) return run_study(request, *request.study, dataset, folds, team, context);
  const std::vector<Experiment> experiments = plan_experiments(request, request.recipes, folds, request.output);
  const Timing timing = train_all(request, dataset, experiments, team, context);
  team.finish();
  return team.leads() ? report_results(request, dataset, experiments, timing, watch.seconds(), context) : exit_done;
}

}  // namespace soundmark
