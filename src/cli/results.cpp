#include "cli/results.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "report/evaluation_output.h"
#include "report/prediction_output.h"

namespace soundmark {

std::string test_model(const Ensemble& model, const Fold& fold, const Run& run, Index channel, Trials& trials,
                       Context& context) {
  const Scorer scorer(model, context.threads);
  const size_t before = trials.outcomes.size();
  const std::vector<Prediction> predictions =
      Predictor{scorer, channel, context.threads, context.console}.add_run(trials, run, fold.test, model.devices());
  const PredictionWriter writer(PredictionFormat::dcase, model.labels());
  std::string table = writer.header();
  for (size_t i = 0; i < predictions.size(); ++i) {
    const Clip& clip = trials.dataset->clips[fold.test[i]];
    if (predictions[i].error.empty()) {
      table += writer.line(clip.title(), predictions[i]);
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

void warn_of_training_clips(const Ensemble& model, Dataset& dataset, const Selection& clips, Context& context) {
  hash_clips(dataset, clips, context.threads);
  Index known = 0;
  for (const Model& member : model.members()) known = std::max(known, count_trained_on(member, dataset, clips));
  if (known == 0) return;
  context.console.warn(fmt::format("the model was trained on at least {} of these {} clips, so the scores flatter it",
                                   known, clips.size()));
}

void print_scores(const Trials& trials, const Evaluation& evaluation, const Json& extra, Context& context) {
  if (!context.json) {
    context.console.result(evaluation_text(trials, evaluation));
    return;
  }
  Json json = extra;
  json.update(evaluation_json(trials, evaluation));
  json["warnings"] = context.console.warnings();
  context.console.result(json_line(json));
}

ExitStatus status_of(Index done, Index total) {
  if (done == total) return exit_done;
  return done > 0 ? exit_partly_done : exit_failed;
}

}  // namespace soundmark
