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
    arguments.text("--list", list_, "Also the files or stretches that a table names, such as a DCASE test list");
    arguments.text("--start-column", start_column_, "Its column of the times at which stretches start, or none");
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
      const ClipList list(list_,
                          {.label = "none", .group = "none", .device = "none", .fold = "none", .start = start_column_});
      const Path root = list.audio_root();
      for (const TableRow& row : list.rows) {
        Clip clip{.name = list.name(row), .stretch = concerning(list.place(row), [&] { return list.stretch(row); })};
        names.push_back(clip.title());
        clip.name = root / clip.name;
        files.clips.push_back(clip);
      }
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
  std::string start_column_;
  PredictionFormat format_ = PredictionFormat::table;
  Index channel_ = 0;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace soundmark
