#include "cli/results.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "report/evaluation_output.h"
#include "report/prediction_output.h"

namespace soundmark {

std::string test_model(const Model& model, const Fold& fold, const Run& run, Index channel, Trials& trials,
                       Context& context) {
  const Classifier classifier(model, context.threads);
  const size_t before = trials.outcomes.size();
  const std::vector<Prediction> predictions =
      Predictor{classifier, channel, context.threads, context.console}.add_run(trials, run, fold.test, model.devices);
  const PredictionWriter writer(PredictionFormat::dcase, model.labels);
  std::string table = writer.header();
  for (size_t i = 0; i < predictions.size(); ++i) {
    const Clip& clip = trials.dataset->clips[fold.test[i]];
    if (predictions[i].error.empty()) {
      table += writer.line(clip.name, predictions[i]);
    } else {
      context.console.error(trials.dataset->place(clip) + predictions[i].error);
    }
  }
  const size_t scored = trials.outcomes.size() - before;
  if (scored == 0) throw InputError("none of the test clips of {} could be scored", trials.dataset->source);
  if (scored < predictions.size()) {
    context.console.warn(fmt::format("the scores leave out {} of {} clips, which could not be read",
                                     predictions.size() - scored, predictions.size()));
  }
  return table;
}

void print_scores(const Trials& trials, const Json& extra, Context& context) {
  const Evaluation evaluation = evaluate(trials);
  Json json = extra;
  json.update(evaluation_json(trials, evaluation));
  json["warnings"] = context.console.warnings();
  context.console.result(context.json ? json_line(json) : evaluation_text(trials, evaluation));
}

ExitStatus status_of(Index done, Index total) {
  if (done == total) return exit_done;
  return done > 0 ? exit_partly_done : exit_failed;
}

}  // namespace soundmark
