#include "data/synth.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/shared_arguments.h"
#include "report/evaluation_output.h"

namespace soundmark {
namespace {

constexpr Index most_clips = 10000000;

class Synth : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.describe("Generate a labelled data set of synthetic scenes",
                       "soundmark synth scenes --classes 8 --locations 10");
    arguments.text("DIR", folder_, "A new or empty folder");
    arguments.number("--classes", options_.classes, {1, 10000}, "Scenes");
    arguments.number("--locations", options_.locations, {1, 1e6}, "Locations for each scene");
    arguments.number("--clips", options_.clips, {1, 1e6}, "Clips for each location");
    arguments.number("--devices", options_.devices, {1, 100},
                     "Recording devices, which a location's clips take in turn");
    arguments.number("--duration", options_.duration_s, {0.01, 3600}, "Seconds in a clip");
    arguments.number("--sample-rate", options_.sample_rate, {8000, 192000}, "In Hz");
    arguments.number("--seed", options_.seed, {0, 1e15}, "The same seed gives the same files");
    arguments.flag("--overwrite", overwrite_, "Write into a folder that is not empty");
  }

  ExitStatus run(Context& context) override {
    const Index clips = options_.classes * options_.locations * options_.clips;
    if (clips > most_clips)
      throw UsageError("that would be {} clips; the limit is {}", with_commas(clips), with_commas(most_clips));
    refuse_taken(folder_, overwrite_);
    synthesise_dataset(folder_, options_, context.threads, context.console);
    const Index groups = options_.classes * options_.locations;
    if (context.json)
      context.console.result(
          json_line({{"folder", folder_}, {"clips", clips}, {"classes", options_.classes}, {"groups", groups}}));
    context.console.note(fmt::format("Wrote {} of {} at {} to {}.", counted(clips, "synthetic clip"),
                                     counted(options_.classes, "scene"), counted(groups, "location"), folder_));
    return exit_done;
  }

 private:
  std::string folder_;
  SynthOptions options_;
  bool overwrite_ = false;
};

}  // namespace

std::unique_ptr<Command> synth_command() { return std::make_unique<Synth>(); }

}  // namespace soundmark
