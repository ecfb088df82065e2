#include "audio/audio_files.h"
#include "base/error.h"
#include "cli/results.h"
#include "cli/shared_arguments.h"
#include "report/prediction_output.h"

namespace soundmark {
namespace {

struct Input {
  std::string name;
  Path path;
};

class Predict : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.describe("Name the scene of each audio file", "soundmark predict scenes.model street.wav recordings/");
    arguments.text("MODEL", model_, "A trained model");
    arguments.texts("AUDIO", audio_, "Files, and folders to search");
    arguments.require("AUDIO", false);
    arguments.text("--list", list_, "Also the files that a table names, such as a DCASE test list");
    arguments.choice("--format", format_, {"table", "json", "csv", "dcase"}, "dcase is a challenge submission");
    declare_channel(arguments, channel_);
  }

  ExitStatus run(Context& context) override {
    if (audio_.empty() && list_.empty())
      throw UsageError("predict needs a model, and then audio files or --list; see --help");
    const Classifier classifier(load_model(model_), context.threads);
    Index failures = 0;
    const std::vector<Input> inputs = gather(context, failures);
    const PredictionWriter writer(context.json ? PredictionFormat::json : format_, classifier.labels());
    context.console.result(writer.header());
    Index done = 0;
    const auto print = [&](Index i, const Prediction& prediction) {
      if (prediction.error.empty()) {
        context.console.result(writer.line(inputs[i].name, prediction));
        ++done;
      } else {
        context.console.error(prediction.error);
        ++failures;
      }
    };
    Predictor{classifier, channel_, context.threads, context.console}.run(
        std::ssize(inputs), [&](Index i) { return inputs[i].path; }, print);
    return status_of(done, done + failures);
  }

 private:
  std::vector<Input> gather(Context& context, Index& failures) const {
    std::vector<Input> inputs;
    for (const std::string& given : audio_) {
      try {
        std::error_code ignored;
        const std::vector<Path> files =
            is_directory(Path(given), ignored) ? find_audio(given) : std::vector<Path>{given};
        if (files.empty()) throw InputError("{} holds no audio files", given);
        for (const Path& file : files) inputs.push_back({file, file});
      } catch (const InputError& error) {
        context.console.error(error.what());
        ++failures;
      }
    }
    if (!list_.empty()) {
      const ClipList list(list_, {.label = "none", .group = "none", .device = "none", .fold = "none"});
      const Path root = list.audio_root();
      for (const TableRow& row : list.rows) inputs.push_back({list.name(row), root / list.name(row)});
    }
    return inputs;
  }

  std::string model_;
  std::vector<std::string> audio_;
  std::string list_;
  PredictionFormat format_ = PredictionFormat::table;
  Index channel_ = 0;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace soundmark
