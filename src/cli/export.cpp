#include "onnx/export.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/results.h"
#include "cli/shared_arguments.h"
#include "model/model_file.h"
#include "report/evaluation_output.h"

namespace soundmark {
namespace {

constexpr std::array<std::string_view, 11> foreign_endings = {
    ".tflite", ".pt", ".pth", ".pb", ".h5", ".keras", ".mlmodel", ".mlpackage", ".engine", ".ort", ".gguf"};

Index weight_bytes(const std::vector<Model>& models, WeightType type) {
  Index bytes = 0;
  for (const Model& model : models) {
    for (const auto& [name, tensor] : encode_tensors(model.tensors, type)) bytes += std::ssize(tensor.bytes);
  }
  return bytes;
}

class Export : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.describe("Write a model as ONNX or with smaller weights, or several as one ensemble",
                       "soundmark export scenes.model -o scenes.onnx\n"
                       "  soundmark export scenes.model -o small.model --weights int8 --data test-clips");
    arguments.texts("MODEL", models_, "Trained models, or folders of them; several make an ensemble");
    arguments.text("-o,--output", output_, "An .onnx file, or a model file");
    arguments.require("--output");
    arguments.flag("--overwrite", overwrite_, "Replace that file if it is there");
    arguments.choice("--input", input_, {"waveform", "features"}, "What the ONNX graph takes");
    arguments.choice("--weights", weights_, {"fp32", "fp16", "int8"}, "How a model file stores them");
    data_.declare(arguments, "--data");
    arguments.number("--fold", fold_, {0, 1000},
                     "Measure the loss in accuracy on the test side of this fold of --data only");
    declare_channel(arguments, channel_);
  }

  ExitStatus run(Context& context) override {
    const std::string ending = lower(Path(output_).extension().native());
    const bool to_onnx = ending == ".onnx";
    if (std::ranges::count(foreign_endings, ending) > 0)
      throw UsageError("{} is another program's format; export to .onnx, and convert that", ending);
    if (to_onnx && (weights_ != WeightType::fp32 || !data_.data.empty()))
      throw UsageError("--weights and --data are for a model file, and not for ONNX");
    if (!to_onnx && input_ != OnnxInput::waveform)
      throw UsageError("--input is for ONNX, and {} does not end in .onnx", output_);
    if (fold_ && data_.data.empty()) throw UsageError("--fold needs --data");
    refuse_taken(output_, overwrite_);
    context.console.outlast_reader();
    std::vector<Model> models;
    for (const std::string& path : models_) std::ranges::move(load_models(path), std::back_inserter(models));
    const Ensemble original(models);
    Json facts = {{"output", output_}, {"members", models.size()}};
    ExitStatus status = exit_done;
    if (to_onnx) {
      write_file(output_, onnx_model(original, input_));
    } else {
      if (weights_ != WeightType::fp32) std::ranges::transform(models, models.begin(), frozen_model);
      facts["weight_bytes"] = weight_bytes(models, weights_);
      if (!data_.data.empty()) status = measure(original, models, facts, context);
      save_models(models, output_, weights_);
    }
    facts["bytes"] = file_size(Path(output_));
    if (context.json) context.console.result(json_line(facts));
    const std::string weights =
        to_onnx ? "" : fmt::format(", of which the weights take {}", with_commas(facts["weight_bytes"]));
    context.console.note(fmt::format("Wrote {}: {} bytes{}.", output_, with_commas(facts["bytes"]), weights));
    return status;
  }

 private:
  ExitStatus measure(const Ensemble& original, std::vector<Model> stored, Json& facts, Context& context) const {
    for (Model& model : stored) model.tensors = decode_tensors(encode_tensors(model.tensors, weights_));
    Dataset dataset = data_.load(context);
    const Fold fold = data_.fold(fold_, dataset, context);
    warn_of_training_clips(original, dataset, fold.test, context);
    Trials trials(dataset);
    test_model(original, fold, {fold_}, channel_, trials, context);
    test_model(Ensemble(stored), fold, {fold_}, channel_, trials, context);
    const std::vector<Summary> runs = evaluate(trials).runs;
    const Index clips = runs[0].clips;
    Index changed = 0;
    for (Index i = 0; i < std::min(clips, runs[1].clips); ++i)
      changed += trials.outcomes[i].predicted != trials.outcomes[clips + i].predicted ? 1 : 0;
    facts.update({{"clips", clips},
                  {"accuracy_before", runs[0].accuracy},
                  {"accuracy", runs[1].accuracy},
                  {"answers_changed", changed}});
    if (!context.json) {
      context.console.result(fmt::format("Accuracy on {}: {} before and {} after, with {} changed.\n",
                                         counted(clips, "clip"), percent(runs[0].accuracy), percent(runs[1].accuracy),
                                         counted(changed, "answer")));
    }
    return status_of(clips, std::ssize(fold.test));
  }

  std::vector<std::string> models_;
  std::string output_;
  bool overwrite_ = false;
  OnnxInput input_ = OnnxInput::waveform;
  WeightType weights_ = WeightType::fp32;
  DataArguments data_;
  std::optional<Index> fold_;
  Index channel_ = 0;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace soundmark
