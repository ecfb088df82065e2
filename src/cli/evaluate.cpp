#include <nlohmann/json.hpp>

#include "cli/results.h"
#include "cli/shared_arguments.h"
#include "data/folds.h"
#include "model/model_file.h"
#include "report/run_report.h"

namespace soundmark {
namespace {

class Evaluate : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.describe("Score a model on labelled audio", "soundmark evaluate scenes.model TUT-2017 --fold 1");
    arguments.text("MODEL", model_, model_help);
    data_.declare(arguments);
    arguments.number("--fold", fold_, {0, 1000}, "Score the test side of this fold only");
    arguments.text("-o,--output", output_, "A folder for predictions.tsv and report.html");
    arguments.flag("--overwrite", overwrite_, "Replace those files if they are there");
    declare_channel(arguments, channel_);
  }

  ExitStatus run(Context& context) override {
    const Path table_path = Path(output_) / "predictions.tsv";
    const Path report_path = Path(output_) / "report.html";
    for (const Path& path : {table_path, report_path}) refuse_taken(path, overwrite_ || output_.empty());
    const Ensemble model = load_ensemble(model_);
    Dataset dataset = data_.load(context);
    const Fold fold = data_.fold(fold_, dataset, context);
    if (fold_) {
      for (const std::string& problem : fold_problems(dataset, {fold})) context.console.warn(problem);
    }
    warn_of_training_clips(model, dataset, fold.test, context);
    Trials trials(dataset);
    const std::string table = test_model(model, fold, {fold_}, channel_, trials, context);
    const Evaluation evaluation = evaluate(trials);
    if (!output_.empty()) {
      write_file(table_path, table);
      write_file(report_path, report_html({fmt::format("{} on {}", model_, data_.data),
                                           context.console.warnings(),
                                           {},
                                           &trials,
                                           &evaluation,
                                           model.members()[0].recipe,
                                           channel_}));
    }
    print_scores(trials, evaluation, Json::object(), context);
    return status_of(std::ssize(trials.outcomes), std::ssize(fold.test));
  }

 private:
  std::string model_;
  DataArguments data_;
  std::optional<Index> fold_;
  std::string output_;
  bool overwrite_ = false;
  Index channel_ = 0;
};

}  // namespace

std::unique_ptr<Command> evaluate_command() { return std::make_unique<Evaluate>(); }

}  // namespace soundmark
