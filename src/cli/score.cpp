#include <nlohmann/json.hpp>

#include "cli/results.h"
#include "cli/shared_arguments.h"
#include "report/run_report.h"

namespace soundmark {
namespace {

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
    arguments.text("-o,--output", output_, "A folder for report.html");
    arguments.flag("--overwrite", overwrite_, "Replace that file if it is there");
  }

  ExitStatus run(Context& context) override {
    const Path report_path = Path(output_) / "report.html";
    refuse_taken(report_path, overwrite_ || output_.empty());
    Dataset dataset = truth_.load(context);
    const Fold fold = fold_ ? truth_.fold(*fold_, dataset, context) : Fold{};
    Trials trials(dataset);
    for (const std::string& table : tables_) add_table_run(trials, table, fold_ ? &fold : nullptr);
    for (size_t i = dataset.labels.size(); i < trials.labels.size(); ++i) {
      context.console.warn(
          fmt::format("the answer '{}' is not a label of {}, so it is always wrong", trials.labels[i], truth_.data));
    }
    const Evaluation evaluation = evaluate(trials);
    if (!output_.empty())
      write_file(report_path,
                 report_html({"Answers for " + truth_.data, context.console.warnings(), {}, &trials, &evaluation}));
    print_scores(trials, evaluation, Json::object(), context);
    return exit_done;
  }

 private:
  DataArguments truth_;
  std::vector<std::string> tables_;
  std::optional<Index> fold_;
  std::string output_;
  bool overwrite_ = false;
};

}  // namespace

std::unique_ptr<Command> score_command() { return std::make_unique<Score>(); }

}  // namespace soundmark
