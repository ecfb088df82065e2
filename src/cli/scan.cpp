#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "base/error.h"
#include "base/text.h"
#include "cli/results.h"
#include "cli/scan_folder.h"
#include "cli/shared_arguments.h"
#include "model/model_file.h"
#include "timeline/scan_settings.h"
#include "timeline/scanner.h"

namespace soundmark {
namespace {

/// Makes Ctrl-C and its like set the flag instead of ending the process. A second one does end it.
const std::atomic<bool>& catch_interrupts() {
  static std::atomic<bool> interrupted = false;
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);
  return interrupted;
}

/// The whole numbers between the separators, if there are `count` and nothing else.
std::vector<Index> numbers_in(std::string_view text, char separator, size_t count) {
  std::vector<Index> numbers;
  for (const std::string_view part : split(text, separator)) {
    const double number = parse_number(trim(part)).value_or(-1);
    if (number < 0 || number > 1e6 || number != std::floor(number)) return {};
    numbers.push_back(static_cast<Index>(number));
  }
  return numbers.size() == count ? numbers : std::vector<Index>();
}

/// Passes a scan's findings to standard output, the console and the folder.
class Audience : public ScanListener {
 public:
  Audience(ScanWriter& writer, ScanListener& folder, Console& console)
      : writer_(writer), folder_(folder), console_(console) {}

  void scored(const Source& source, const Slice& slice) override {
    writer_.scored(source, slice);
    folder_.scored(source, slice);
  }

  void decided(const Segment& segment, const Slice& slice) override {
    writer_.decided(segment, slice);
    folder_.decided(segment, slice);
    if (segment.source->is_live() && std::exchange(scene_, segment.label_text) != segment.label_text) {
      console_.note(fmt::format("Since {}: {}", elapsed_text(segment.start_s), segment.label_text));
    }
  }

  void closed(const Segment& segment) override {
    writer_.closed(segment);
    folder_.closed(segment);
  }

  void failed(std::string_view message) override {
    console_.error(message);
    folder_.failed(message);
  }

 private:
  ScanWriter& writer_;
  ScanListener& folder_;
  Console& console_;
  std::string_view scene_;
};

class Scan : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.describe("Turn long recordings or live audio into a timeline of scenes and levels",
                       "soundmark scan scenes.model recordings/ -o survey --calibrator tone.wav\n"
                       "  arecord -f S16_LE -r 48000 | soundmark scan scenes.model -");
    arguments.text("MODEL", model_, model_help);
    arguments.texts("AUDIO", audio_, "Files, folders to search, or - for standard input");
    arguments.text("-o,--output", output_,
                   "A folder for all tables, label tracks and report.html; a scan into it resumes");
    arguments.flag("--overwrite", overwrite_, "Replace files there even if they were changed since the last scan");
    arguments.choice("--format", format_, {"table", "json", "csv", "audacity", "raven", "windows", "intervals", "days"},
                     "What to print");
    arguments.text("--shard", shard_, "I/N: scan only the Ith of N parts, counted from 1");
    arguments.options(Fields::of(settings_));
    arguments.choice("--raw", raw_, raw_codings(), "The audio has no header, and is coded so");
    arguments.number("--rate", settings_.analysis.raw.sample_rate, {lowest_sample_rate, highest_sample_rate},
                     "Of raw audio, in Hz");
    arguments.number("--channels", settings_.analysis.raw.channels, {1, most_channels}, "Of raw audio");
    arguments.number("--lag", settings_.timeline.lag_s, {0, 600},
                     "Seconds that a live decision waits for more evidence");
    arguments.number("--interval", facts_.interval_s, {1, 1e8}, "Seconds in each interval of the summary");
    arguments.text("--periods", periods_, "The hours at which day, evening and night begin");
  }

  ExitStatus run(Context& context) override {
    const bool live = std::ranges::count(audio_, live_name) > 0;
    check_usage(live);
    const ClockOptions clock = settings_.clock();
    const Scorer scorer(load_ensemble(model_), context.threads);
    settings_.calibrate(context.console);
    facts_.labels = scorer.labels();
    facts_.top_hz = static_cast<double>(scorer.front_end().sample_rate) / 2;
    facts_.scale = settings_.timeline.scale;
    Index failures = 0;
    std::vector<Source> sources =
        plan_sources(live ? audio_ : gather_audio(audio_, failures, context.console), clock, context.threads);
    const Path folder = take_shard(sources);
    if (sources.size() > 1 && !context.json && (format_ == ScanFormat::audacity || format_ == ScanFormat::raven)) {
      throw UsageError("a label track is for one recording, and there are {}; -o DIR writes one for each",
                       sources.size());
    }

    const Path state = Path(output_) / ".scan";
    std::optional<ScanFolder> files;
    std::optional<TraceStore> traces;
    if (!output_.empty()) {
      context.console.outlast_reader();
      files.emplace(folder, state, sources, facts_, overwrite_);
      traces.emplace(state / "traces", model_, settings_.analysis);
    }
    const Scanner scanner{scorer,
                          settings_.analysis,
                          settings_.timeline,
                          context.threads,
                          context.console,
                          traces ? &*traces : nullptr,
                          live ? &catch_interrupts() : nullptr};
    if (live)
      context.console.note(
          fmt::format("Listening. A change of scene shows within {:.3g} s; Ctrl-C ends.", scanner.delay_s()));
    ScanWriter writer(format_, context.json, facts_, std::bind_front(&Console::result, &context.console));
    ScanListener nobody;
    Audience audience(writer, files ? *files : nobody, context.console);
    const Index done = scanner.run(sources, audience);
    // A scan that found nothing to read must not replace the results of one that did.
    if (files && traces && (done > 0 || !exists(folder / "report.html"))) {
      files->finish(fmt::format("Scenes of {:.200}", fmt::format("{}", fmt::join(audio_, ", "))),
                    context.console.warnings());
      context.console.note(fmt::format("Wrote {}. Of {}, {} had been scanned before.", folder / "report.html",
                                       counted(done, "recording"), traces->reused()));
    }
    writer.finish();
    return status_of(done, std::ssize(sources) + failures);
  }

 private:
  void check_usage(bool live) {
    if (live && audio_.size() > 1) throw UsageError("standard input is scanned alone, without files");
    if (!shard_.empty() && (live || !settings_.start.empty()))
      throw UsageError("--shard is for files that carry their own times, or none");
    RawFormat& raw = settings_.analysis.raw;
    if (raw_ != no_coding) raw.coding = raw_codings()[raw_];
    if (raw.coding.empty() == (raw.sample_rate > 0) || (raw.coding.empty() && raw.channels > 1)) {
      throw UsageError("audio without a header needs both --raw and --rate, and --channels if it is not mono");
    }
    const std::vector<Index> hours = numbers_in(periods_, ',', 3);
    if (hours.empty() || hours[0] >= hours[1] || hours[1] >= hours[2] || hours[2] > 24 || hours[2] - hours[0] == 24) {
      throw UsageError("--periods {} must be three rising hours, such as 6,18,22", periods_);
    }
    std::ranges::copy(hours, facts_.periods.begin());
  }

  /// Returns the folder for its results.
  Path take_shard(std::vector<Source>& sources) const {
    if (shard_.empty()) return output_;
    const std::vector<Index> parts = numbers_in(shard_, '/', 2);
    if (parts.empty() || parts[0] < 1 || parts[0] > parts[1])
      throw UsageError("--shard {} must be I/N, with I from 1 to N", shard_);
    sources = shard_of(sources, parts[0], parts[1]);
    return Path(output_) / fmt::format("shard-{}-of-{}", parts[0], parts[1]);
  }

  static constexpr size_t no_coding = SIZE_MAX;

  std::string model_;
  std::vector<std::string> audio_;
  std::string output_;
  bool overwrite_ = false;
  ScanFormat format_ = ScanFormat::table;
  std::string shard_;
  size_t raw_ = no_coding;
  ScanSettings settings_;
  ScanFacts facts_;
  std::string periods_ = "7,19,23";
};

}  // namespace

std::unique_ptr<Command> scan_command() { return std::make_unique<Scan>(); }

}  // namespace soundmark
