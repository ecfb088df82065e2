#include "base/error.h"
#include "cli/results.h"
#include "cli/shared_arguments.h"
#include "model/model_file.h"
#include "report/prediction_output.h"

namespace soundmark {
namespace {

class Predict : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.describe("Name the scene of each audio file", "soundmark predict scenes.model street.wav recordings/");
    arguments.text("MODEL", model_, model_help);
    arguments.texts("AUDIO", audio_, "Files, and folders to search");
    arguments.require("AUDIO", false);
    arguments.text("--list", list_, "Also the files that a table names, such as a DCASE test list");
    arguments.choice("--format", format_, {"table", "json", "csv", "dcase"}, "dcase is a challenge submission");
    declare_channel(arguments, channel_);
  }

  ExitStatus run(Context& context) override {
    if (audio_.empty() && list_.empty())
      throw UsageError("predict needs a model, and then audio files or --list; see --help");
    const Scorer scorer(load_ensemble(model_), context.threads);
    Index failures = 0;
    std::vector<std::string> names = gather_audio(audio_, failures, context.console);
    Dataset files = unlabelled(names);
    if (!list_.empty()) {
      const ClipList list(
          list_, {.label = "none", .group = "none", .device = "none", .fold = "none", .start = "none", .end = "none"});
      const Path root = list.audio_root();
      for (const TableRow& row : list.rows) files.clips.push_back({root / names.emplace_back(list.name(row))});
    }
    const PredictionWriter writer(context.json ? PredictionFormat::json : format_, scorer.labels());
    context.console.result(writer.header());
    Index done = 0;
    const auto print = [&](Index i, const Prediction& prediction) {
      if (prediction.error.empty()) {
        context.console.result(writer.line(names[i], prediction));
        ++done;
      } else {
        context.console.error(prediction.error);
        ++failures;
      }
    };
    Predictor{scorer, channel_, context.threads, context.console}.run(files, files.all(), print);
    return status_of(done, done + failures);
  }

 private:
  std::string model_;
  std::vector<std::string> audio_;
  std::string list_;
  PredictionFormat format_ = PredictionFormat::table;
  Index channel_ = 0;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace soundmark
