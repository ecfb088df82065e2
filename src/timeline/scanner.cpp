#include "timeline/scanner.h"

#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "metrics/predictions.h"
#include "runtime/windower.h"

namespace soundmark {
namespace {

/// Clocks in names and headers count whole seconds, and recorders pause between files.
constexpr double joining_s = 2;

/// Paths in a file nearly always merge within a few steps. This bounds the memory where they do not.
constexpr Index most_file_lag = 1000;

constexpr Index megabyte = 1000000;

double hop_s(const Scanner& scanner) {
  const FrontEndOptions& front_end = scanner.scorer.front_end();
  return static_cast<double>(window_hop(front_end, scanner.analysis.overlap)) /
         static_cast<double>(front_end.sample_rate);
}

Index live_lag(const Scanner& scanner) { return static_cast<Index>(scanner.timeline.lag_s / hop_s(scanner) + 1e-9); }

/// `progress` gets the bytes that have been read.
AudioInfo read_slices(const Scanner& scanner, const Source& source, const std::function<void(Index)>& progress,
                      const TakeSlice& take) {
  const auto decode = [&](const TakeSlice& pass_on) {
    Decoder decoder =
        source.is_live() ? Decoder(*scanner.stop, scanner.analysis.raw) : Decoder(source.name, scanner.analysis.raw);
    return analyse(decoder, source.is_live(), scanner.scorer, scanner.analysis, scanner.threads, [&](Slice& slice) {
      pass_on(slice);
      if (!source.is_live()) progress(decoder.position());
    });
  };
  return scanner.traces && !source.is_live() ? scanner.traces->slices(source.name, decode, take) : decode(take);
}

/// Whether `source` goes on where `before` ends.
bool continues(const Source& source, const Source& before, double before_s, Observer& observer) {
  if (!source.start || !before.start || source.recorder != before.recorder) return false;
  const double gap_s = source.start->since(*before.start) - before_s;
  if (gap_s < -joining_s) {
    observer.warn(fmt::format("{} starts {} before {} ends, so the summaries count that time twice", source.name,
                              duration_text(-gap_s), before.name));
  }
  return std::abs(gap_s) <= joining_s;
}

}  // namespace

double Scanner::delay_s() const {
  return (scorer.front_end().window_s + hop_s(*this)) / 2 + static_cast<double>(live_lag(*this)) * hop_s(*this);
}

Index Scanner::run(std::vector<Source>& sources, ScanListener& listener) const {
  Timeline line(scorer, timeline, !sources.empty() && sources[0].is_live() ? live_lag(*this) : most_file_lag, listener);
  NarrowFiles narrow(scorer.front_end());
  Index total = 0;
  for (const Source& source : sources) total += source.bytes;
  Index passed = 0;
  Index done = 0;
  const Source* before = nullptr;  // unless it failed
  double before_s = 0;
  std::map<std::string, Index> channels;  // by recorder
  for (Source& source : sources) {
    if (source.follows && before && before->start) {
      source.start = before->start->after(before_s);
    } else if (source.follows) {
      source = {.name = source.name, .recorder = source.name, .bytes = source.bytes};
      observer.warn("the files after one that failed have no clock time, since its length is not known");
    }
    if (!before || !continues(source, *before, before_s, observer)) line.finish();
    const auto progress = [&](Index bytes) {
      observer.progress("Scanning, in MB:", std::min(passed + bytes, total) / megabyte, total / megabyte + 1,
                        source.name);
    };
    try {
      Index channel = 0;
      const AudioInfo info = read_slices(*this, source, progress, [&](Slice& slice) {
        channel = slice.facts.channel;
        line.push(source, std::move(slice));
      });
      if (!info.silent && channels.try_emplace(source.recorder, channel).first->second != channel) {
        observer.warn(fmt::format(
            "the loudest channel of {} changes from file to file; give --level-channel to measure one throughout",
            source.recorder));
      }
      for (const std::string& warning : info.warnings) observer.warn(warning);
      narrow.check(source.name, info.sample_rate);
      before = &source;
      before_s = info.duration_s;
      ++done;
    } catch (const InputError& error) {
      before = nullptr;
      listener.failed(error.what());
    }
    passed += source.bytes;
  }
  line.finish();
  observer.progress("Scanning, in MB:", 1, 1, {});
  narrow.warn(observer);
  return done;
}

}  // namespace soundmark
