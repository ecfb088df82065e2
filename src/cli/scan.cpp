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
#include "report/text_table.h"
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

void warn_of_utc(const std::vector<Source>& sources, Console& console) {
  if (std::ranges::any_of(sources,
                          [](const Source& source) { return source.start && source.start->offset_minutes == 0; })) {
    console.warn("clocks are in UTC, and so are day and night; give the site's zone with --utc-offset");
  }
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
    arguments.text("--title", title_, "Of report.html");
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
    const SourceOptions clock = settings_.source_options();
    const Scorer scorer(load_ensemble(model_), context.threads);
    settings_.calibrate(context.console);
    describe(scorer);
    Index failures = 0;
    std::vector<Given> given;
    for (const std::string& name : audio_)
      given.push_back({name, live ? audio_ : gather_audio({name}, failures, context.console)});
    std::vector<Source> sources = settings_.plan(given, context.threads, context.console);
    if (!clock.start && !clock.utc_offset_minutes && (!output_.empty() || format_ == ScanFormat::days))
      warn_of_utc(sources, context.console);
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
      files.emplace(folder, state, sources, facts_, overwrite_, context.console);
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
      files->finish(
          title_.empty() ? fmt::format("Scenes of {:.200}", fmt::format("{}", fmt::join(audio_, ", "))) : title_,
          context.console.warnings());
      context.console.note(fmt::format("Wrote {}. Of {}, {} had been scanned before.", folder / "report.html",
                                       counted(done, "recording"), traces->reused()));
    }
    writer.finish();
    return status_of(done, std::ssize(sources) + failures);
  }

 private:
  void describe(const Scorer& scorer) {
    facts_.labels = scorer.labels();
    facts_.top_hz = static_cast<double>(scorer.front_end().sample_rate) / 2;
    facts_.scale = settings_.timeline.scale;
    const Index channel = settings_.analysis.measured_channel();
    const auto [day, evening, night] = facts_.periods;
    const double threshold = settings_.timeline.threshold_for(scorer);
    facts_.method = {
        settings_.calibration_text(),
        channel > 0 ? fmt::format("Channel {} is measured.", channel) : "Each file's loudest channel is measured.",
        fmt::format("The day begins at {} h{} and the night at {} h.", day,
                    evening < night ? fmt::format(", the evening at {} h", evening) : "", night),
        fmt::format("Scenes are named by {}{}.", model_,
                    threshold > 0 ? ", and count as uncertain below a probability of " + percent(threshold) : "")};
  }

  void check_usage(bool live) {
    if (live && audio_.size() > 1) throw UsageError("standard input is scanned alone, without files");
    if (!shard_.empty() && (live || !settings_.start.empty()))
      throw UsageError("--shard is for files that carry their own times, or none");
    RawFormat& raw = settings_.analysis.raw;
    if (raw_ != no_coding) raw.coding = raw_codings()[raw_];
    if (raw.coding.empty() == (raw.sample_rate > 0) || (raw.coding.empty() && raw.channels > 1)) {
      throw UsageError("audio without a header needs both --raw and --rate, and --channels if it is not mono");
    }
    const std::vector<Index> hours = numbers_in(periods_, ',', std::ranges::count(periods_, ',') == 1 ? 2 : 3);
    if (hours.empty() || std::ranges::adjacent_find(hours, std::greater_equal()) != hours.end() || hours.back() > 24 ||
        hours.back() - hours[0] == 24) {
      throw UsageError("--periods {} must be three rising hours, such as 6,18,22, or two for no evening", periods_);
    }
    facts_.periods = {hours[0], hours[1], hours.back()};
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
  std::string title_;
  std::string shard_;
  size_t raw_ = no_coding;
  ScanSettings settings_;
  ScanFacts facts_;
  std::string periods_ = "7,19,23";
};

}  // namespace

std::unique_ptr<Command> scan_command() { return std::make_unique<Scan>(); }

}  // namespace soundmark
