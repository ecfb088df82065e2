#include <array>
#include <nlohmann/json.hpp>

#include "audio/recording.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/shared_arguments.h"
#include "dsp/front_end.h"
#include "model/model_file.h"
#include "report/evaluation_output.h"
#include "report/npy.h"
#include "report/picture.h"
#include "runtime/segmenter.h"

namespace soundmark {
namespace {

constexpr Index most_picture_width = 4000;
constexpr Index most_whole_values = Index{1} << 28;

/// Shorthands for --set front_end.KEY, under librosa's names.
constexpr std::array<std::pair<const char*, const char*>, 7> shorthands = {{{"--sample-rate", "sample_rate"},
                                                                            {"--n-fft", "n_fft"},
                                                                            {"--hop-length", "hop_length"},
                                                                            {"--win-length", "win_length"},
                                                                            {"--n-mels", "n_mels"},
                                                                            {"--fmin", "fmin_hz"},
                                                                            {"--fmax", "fmax_hz"}}};

class Features : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.describe("Write a file's log-mel, or what a network sees of it",
                       "soundmark features street.wav -o street.png --recipe multires");
    arguments.text("AUDIO", audio_, "One file");
    arguments.text("-o,--output", output_, "A .npy, .png or .svg file");
    arguments.require("--output");
    arguments.text("--model", model_, "Write this model's standardised input: segments x channels x mels x frames");
    recipe_.declare(arguments);
    for (size_t i = 0; i < shorthands.size(); ++i) {
      arguments.text(shorthands.at(i).first, values_.at(i), fmt::format("Sets front_end.{}", shorthands.at(i).second));
    }
    declare_channel(arguments, channel_);
  }

  ExitStatus run(Context& context) override {
    const std::string kind = lower(Path(output_).extension().native());
    if (kind != ".npy" && kind != ".png" && kind != ".svg")
      throw UsageError("{} must end in .npy, .png or .svg", output_);
    const Model model = describe_input();
    const bool whole = kind != ".npy" || model.tensors.empty();
    Recording recording(audio_, keeps_rate() ? 0 : model.front_end.sample_rate, channel_);
    for (const std::string& warning : recording.info().warnings) context.console.warn(warning);
    FrontEndOptions options = model.front_end;
    if (keeps_rate()) options.sample_rate = recording.info().sample_rate;

    OutputFile file(output_);
    const std::vector<Index> shape =
        whole ? write_whole(FrontEnd(options), recording, kind, file) : write_segments(model, recording, file);
    file.commit();
    if (context.json)
      context.console.result(json_line({{"file", output_}, {"shape", shape}, {"sample_rate", options.sample_rate}}));
    context.console.note(fmt::format("Wrote {} ({}).", output_, fmt::join(shape, " x ")));
    return exit_done;
  }

 private:
  bool keeps_rate() const {
    const auto sets_rate = [](const std::string& assignment) {
      return assignment.starts_with("front_end.sample_rate");
    };
    return model_.empty() && recipe_.name.empty() && std::ranges::none_of(recipe_.assignments, sets_rate);
  }

  /// A model, or the untrained one of a recipe, or just a front end with librosa's defaults.
  Model describe_input() {
    for (size_t i = 0; i < shorthands.size(); ++i) {
      if (!values_.at(i).empty())
        recipe_.assignments.push_back(fmt::format("front_end.{}={}", shorthands.at(i).second, values_.at(i)));
    }
    if (!model_.empty()) {
      if (!recipe_.name.empty() || !recipe_.assignments.empty())
        throw UsageError("--model has its own settings, and takes no others");
      return load_ensemble(model_).members()[0];
    }
    if (recipe_.name.empty()) {
      Recipe plain;
      recipe_.assign(plain);
      return {plain.front_end};
    }
    const Recipe recipe = recipe_.load();
    return {.front_end = recipe.front_end, .tensors = initial_tensors(recipe.graph(2), 0)};
  }

  std::vector<Index> write_whole(const FrontEnd& front_end, Recording& recording, const std::string& kind,
                                 OutputFile& file) const {
    const FeatureLayout layout = front_end.options().layout(recording.size());
    if (std::max(recording.size(), layout.size()) > most_whole_values || layout.frames(0) == 0) {
      throw InputError("{} gives {} samples and {} features; each must be from 1 to {}", audio_, recording.size(),
                       layout.size(), most_whole_values);
    }
    const Buffer features(layout.size());
    Buffer scratch;
    front_end.compute(recording.piece(0, recording.size()), features.data(), scratch);
    std::vector<Index> shape = {layout.mels, layout.frames(0)};
    if (layout.channels() > 1) shape.insert(shape.begin(), layout.channels());
    if (kind == ".npy") file.write(npy_header(shape));
    std::vector<Heatmap> maps;
    for (Index c = 0; c < layout.channels(); ++c) {
      if (kind == ".npy" && layout.frames(c) != layout.frames(0))
        throw UsageError("resolutions with different hops do not fit one array");
      const Index width = kind == ".npy" ? layout.frames(c) : most_picture_width;
      maps.push_back(
          spectrogram(features.data() + layout.first_rows[c] * layout.mels, layout.frames(c), layout.mels, width));
      if (kind == ".npy") file.write(bytes_of(maps.back().values));
    }
    if (kind != ".npy") file.write(kind == ".png" ? png_picture(maps) : svg_picture(maps));
    return shape;
  }

  static std::vector<Index> write_segments(const Model& model, Recording& recording, OutputFile& file) {
    const FrontEnd front_end(model.front_end);
    const Segmenter segmenter(model);
    const Shape segment = segment_shape(model.front_end);
    const Index window = model.front_end.window_samples();
    const std::vector<Index> starts = cover(recording.size(), window);
    std::vector<Index> shape = {std::ssize(starts) * segmenter.count(), segment.channels, segment.height,
                                segment.width};
    file.write(npy_header(shape));
    const Buffer features(segmenter.layout().size());
    std::vector<float> plane(segment.cells());
    Buffer scratch;
    for (const Index start : starts) {
      front_end.compute(recording.piece(start, window), features.data(), scratch);
      segmenter.standardise(features.data());
      for (Index i = 0; i < segmenter.count() * segment.channels; ++i) {
        segmenter.cut(features.data(), i % segment.channels, i / segment.channels,
                      kernels::Image::packed(plane.data(), 1, segment.height, segment.width, 1));
        file.write(bytes_of(plane));
      }
    }
    return shape;
  }

  std::string audio_;
  std::string output_;
  std::string model_;
  RecipeArguments recipe_{.name = {}};
  std::array<std::string, shorthands.size()> values_;
  Index channel_ = 0;
};

}  // namespace

std::unique_ptr<Command> features_command() { return std::make_unique<Features>(); }

}  // namespace soundmark
