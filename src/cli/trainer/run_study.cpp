#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "cli/results.h"
#include "cli/trainer/experiments.h"
#include "model/model_file.h"
#include "report/evaluation_output.h"
#include "report/study_output.h"

namespace soundmark {
namespace {

/// The experiments of each cell, row by row. An average has none.
using Grid = std::vector<std::vector<Experiment>>;

/// A pool is limited in bytes, and a comparison is fair only if all cells get the same signals.
void share_pools(Grid& grid) {
  const auto bytes = [](const Job& job) {
    const FrontEndOptions& front_end = job.recipe.front_end;
    return static_cast<double>(front_end.layout(front_end.window_samples()).size()) / front_end.window_s;
  };
  double most = 0;
  for (const Experiment& experiment : std::views::join(grid)) most = std::max(most, bytes(experiment.job));
  for (Experiment& experiment : std::views::join(grid)) experiment.job.pool_share = bytes(experiment.job) / most;
}

/// The cells that a cell is the average of.
Grid parts_of(const Study& study, const Grid& grid, size_t cell) {
  Grid parts;
  const size_t columns = study.columns.size();
  for (const Index row : study.rows[cell / columns].average) parts.push_back(grid[row * columns + cell % columns]);
  return parts;
}

/// Better now than after hours of training.
void check_average(const Grid& parts) {
  std::vector<Model> members;
  for (const std::vector<Experiment>& part : parts) members.push_back({part[0].job.recipe.front_end});
  if (!members.empty()) const Ensemble checked(members);
}

Grid plan_grid(const TrainingRequest& request, const Study& study, const Dataset& dataset,
               const std::vector<Fold>& folds) {
  Grid grid;
  for (Index row = 0; row < std::ssize(study.rows); ++row) {
    for (Index column = 0; column < std::ssize(study.columns); ++column) {
      std::vector<Recipe> recipes;
      for (const Recipe& start : request.recipes) {
        if (study.rows[row].average.empty())
          recipes.push_back(study.recipe(start, row, column, std::ssize(dataset.labels)));
      }
      grid.push_back(plan_experiments(request, recipes, folds, Path(request.output) / study.folder(row, column)));
    }
  }
  share_pools(grid);
  for (size_t cell = 0; cell < grid.size(); ++cell) {
    concerning("the row " + study.rows[cell / study.columns.size()].name,
               [&] { check_average(parts_of(study, grid, cell)); });
  }
  return grid;
}

Index parameters_of(const Experiment& experiment) {
  return load_models(experiment.job.output)[0].graph.cost().parameters;
}

void test_trained(const std::vector<Experiment>& experiments, StudyCell& cell, Trials& trials, Context& context) {
  for (const Experiment& experiment : experiments) {
    test_experiment(experiment, trials, context);
    const History history = experiment.history();
    cell.steps += history.empty() ? 0 : static_cast<Index>(history.back().step);
  }
  cell.steps /= std::ssize(experiments);
  cell.parameters = parameters_of(experiments[0]);
}

void test_average(const Grid& parts, StudyCell& cell, Trials& trials, Context& context) {
  for (size_t run = 0; run < parts[0].size(); ++run) {
    std::vector<Model> members;
    for (const std::vector<Experiment>& part : parts) members.push_back(load_models(part[run].job.output)[0]);
    const Experiment& first = parts[0][run];
    test_model(Ensemble(members), *first.fold, first.run(), first.job.channel, trials, context);
  }
  for (const std::vector<Experiment>& part : parts) cell.parameters += parameters_of(part[0]);
}

void write_results(const StudyResults& results, const Path& folder) {
  write_file(folder / "study.md", study_markdown(results));
  write_file(folder / "study.csv", study_csv(results));
  write_file(folder / "classes.csv", study_classes_csv(results));
  for (size_t column = 0; column < results.columns; ++column) {
    write_file(folder / fmt::format("classes{}.svg", column + 1), study_figure(results, column));
  }
  // Those of a study with more columns that this one replaces.
  for (size_t number = results.columns + 1; remove(folder / fmt::format("classes{}.svg", number));) ++number;
  write_file(folder / "report.html", study_html(results));
}

}  // namespace

ExitStatus run_study(const TrainingRequest& request, const Study& study, const Dataset& dataset,
                     const std::vector<Fold>& folds, const Team& team, Context& context) {
  const Grid grid = plan_grid(request, study, dataset, folds);
  std::vector<Experiment> all;
  for (const std::vector<Experiment>& cell : grid) all.insert(all.end(), cell.begin(), cell.end());
  train_all(request, dataset, all, team, context);
  team.finish();
  if (!team.leads()) return exit_done;

  StudyResults results{.title = fmt::format("{} on {}", study.title, request.data.data),
                       .method = fmt::format("Means over {} and {}.", counted(std::ssize(folds), "fold"),
                                             counted(std::ssize(request.recipes), "seed")),
                       .command = fmt::format("soundmark {}", fmt::join(context.command_line.subspan(1), " ")),
                       .located = !dataset.groups.empty(),
                       .columns = study.columns.size()};
  Index tests = 0;
  for (const Experiment& experiment : grid[0]) tests += std::ssize(experiment.fold->test);
  Index scored = tests;
  for (size_t i = 0; i < grid.size(); ++i) {
    const Study::Line& row = study.rows[i / results.columns];
    StudyCell cell{row.name, study.columns[i % results.columns].name};
    Trials trials(dataset);
    cell.average = !row.average.empty();
    if (cell.average) {
      test_average(parts_of(study, grid, i), cell, trials, context);
    } else {
      test_trained(grid[i], cell, trials, context);
    }
    scored = std::min(scored, std::ssize(trials.outcomes));
    cell.evaluation = evaluate(trials);
    if (!cell.average)
      write_file(grid[i][0].job.output.parent_path() / "scores.json",
                 json_line(evaluation_json(trials, cell.evaluation)));
    results.cells.push_back(cell);
  }
  results.warnings = context.console.warnings();
  write_results(results, request.output);
  context.console.result(context.json ? json_line(study_json(results)) : study_text(results));
  context.console.note(fmt::format("Wrote study.md, study.csv and report.html in {}.", request.output));
  return status_of(scored, tests);
}

}  // namespace soundmark
