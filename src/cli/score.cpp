#include <nlohmann/json.hpp>

#include <set>

#include "base/error.h"
#include "cli/results.h"
#include "cli/shared_arguments.h"
#include "report/evaluation_output.h"
#include "report/run_report.h"

namespace soundmark {
namespace {

Gain compare(const Trials& other, const Trials& own, const Evaluation& evaluation) {
  const auto folds = [](const Trials& trials) {
    std::set<std::optional<Index>> numbers;
    for (const Run& run : trials.runs) numbers.insert(run.fold);
    return numbers;
  };
  if (folds(other) != folds(own)) throw UsageError("--against needs answers for the same folds");
  return gain_over(evaluate(other), evaluation);
}

class Score : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.describe("Score any system's table of answers",
                       "soundmark score TUT-2017 fold1.txt fold2.txt fold3.txt fold4.txt");
    truth_.declare(arguments, "TRUTH");
    arguments.texts("PREDICTIONS", tables_,
                    "Tables of files and labels, with or without probabilities; one for each run");
    arguments.number("--fold", fold_, {0, 1000},
                     "The fold that they answer for; a data set's own are recognised without it");
    arguments.texts("--against", others_, "A table of another system to compare with; repeat it for each run");
    arguments.text("-o,--output", output_, "A folder for report.html");
    arguments.flag("--overwrite", overwrite_, "Replace that file if it is there");
  }

  ExitStatus run(Context& context) override {
    const Path report_path = Path(output_) / "report.html";
    refuse_taken(report_path, overwrite_ || output_.empty());
    Dataset dataset = truth_.load(context);
    if (truth_.fold_count) dataset.folds = truth_.folds(dataset, context);
    const Fold fold = truth_.fold(fold_, dataset, context);
    const auto read = [&](const std::vector<std::string>& tables) {
      Trials trials(dataset);
      for (const std::string& table : tables) add_table_run(trials, table, fold_ ? &fold : nullptr);
      return trials;
    };
    const Trials trials = read(tables_);
    for (size_t i = dataset.labels.size(); i < trials.labels.size(); ++i) {
      context.console.warn(
          fmt::format("the answer '{}' is not a label of {}, so it is always wrong", trials.labels[i], truth_.data));
    }
    const Evaluation evaluation = evaluate(trials);
    const std::optional<Gain> gain =
        others_.empty() ? std::nullopt : std::optional(compare(read(others_), trials, evaluation));
    if (!output_.empty())
      write_file(report_path,
                 report_html({"Answers for " + truth_.data, context.console.warnings(), {}, &trials, &evaluation}));
    print_scores(trials, evaluation,
                 gain ? Json{{"gain", gain->mean}, {"gain_interval", {gain->interval.low, gain->interval.high}}}
                      : Json::object(),
                 context);
    if (gain && !context.json)
      context.console.result(fmt::format("Points of accuracy over the other system: {}.\n", gain_text(*gain)));
    return exit_done;
  }

 private:
  DataArguments truth_;
  std::vector<std::string> tables_;
  std::vector<std::string> others_;
  std::optional<Index> fold_;
  std::string output_;
  bool overwrite_ = false;
};

}  // namespace

std::unique_ptr<Command> score_command() { return std::make_unique<Score>(); }

}  // namespace soundmark
