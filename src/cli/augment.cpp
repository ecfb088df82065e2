#include <nlohmann/json.hpp>
#include <set>

#include "audio/audio_files.h"
#include "audio/recording.h"
#include "base/error.h"
#include "cli/shared_arguments.h"
#include "data/variants.h"
#include "kernels/elementwise.h"
#include "report/evaluation_output.h"

namespace soundmark {
namespace {

constexpr Index longest_example_s = 60;

class Augment : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.describe("Write augmented examples to listen to", "soundmark augment park-1.wav park-2.wav -o examples");
    arguments.texts("AUDIO", audio_,
                    "Files, of which the first minute is used. Several are remixed as places of one class");
    arguments.text("-o,--output", output_, "A folder for the examples");
    arguments.require("--output");
    arguments.flag("--overwrite", overwrite_, "Replace examples that are there");
    recipe_.declare(arguments);
    declare_channel(arguments, channel_);
  }

  ExitStatus run(Context& context) override {
    const Recipe recipe = recipe_.load();
    const Index rate = recipe.front_end.sample_rate;
    Dataset dataset = unlabelled(audio_);
    fingerprint(dataset, dataset.all(), context.threads, context.console);
    const VariantMaker maker(dataset, recipe.augment, rate);
    const std::vector<Variant> variants = maker.plan(dataset.all(), std::vector<Index>(audio_.size(), 1));
    if (variants.empty())
      throw UsageError("the recipe {} makes no new signals; try --set augment.pitch_shift=0.1", recipe_.name);
    const std::vector<Path> paths = name_examples(variants);
    context.console.outlast_reader();

    const auto write_example = [&](Index i) {
      Recording source(audio_[variants[i].clip], rate, channel_);
      Recording partner(audio_[variants[i].partner < 0 ? variants[i].clip : variants[i].partner], rate, channel_);
      const Index length = std::min(source.size(), longest_example_s * rate);
      Signal signal = maker.make(variants[i], source.piece(0, length), partner.piece(0, length));
      kernels::scale(signal, 1 / std::max(1.0F, kernels::peak(signal)), signal.data());
      write_wav(paths[i], signal, rate);
      return context.json
                 ? json_line({{"file", paths[i]}, {"source", audio_[variants[i].clip]}, {"kind", variants[i].name()}})
                 : printable(paths[i].native()) + '\n';
    };
    context.threads.in_order<std::string>(std::ssize(variants), write_example,
                                          [&](Index, const std::string& line) { context.console.result(line); });
    return exit_done;
  }

 private:
  std::vector<Path> name_examples(const std::vector<Variant>& variants) const {
    std::vector<Path> paths;
    std::multiset<std::string> stems;
    for (const Variant& variant : variants) {
      const std::string stem = *stems.insert(fmt::format("{}-{}", Path(audio_[variant.clip]).stem(), variant.name()));
      paths.push_back(Path(output_) / fmt::format("{}-{}.wav", stem, stems.count(stem)));
      refuse_taken(paths.back(), overwrite_);
    }
    return paths;
  }

  std::vector<std::string> audio_;
  std::string output_;
  bool overwrite_ = false;
  RecipeArguments recipe_{.name = "multires"};
  Index channel_ = 0;
};

}  // namespace

std::unique_ptr<Command> augment_command() { return std::make_unique<Augment>(); }

}  // namespace soundmark
