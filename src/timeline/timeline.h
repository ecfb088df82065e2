#pragma once

#include <deque>
#include <optional>

#include "base/json.h"
#include "runtime/scorer.h"
#include "timeline/levels.h"
#include "timeline/slice.h"
#include "timeline/smoother.h"
#include "timeline/sources.h"

namespace soundmark {

struct TimelineOptions {
  double threshold_for(const Scorer& scorer) const { return threshold < 0 ? scorer.threshold() : threshold; }

  double switch_cost = 3;  ///< In nats. A window's length of audio brings the logarithms of its probabilities.
  double lag_s = 10;       ///< For live audio: how long a decision waits for more evidence.
  double silence_db = -90;
  double threshold = -1;  ///< If negative, the model's.
  double split_s = 0;     ///< If not 0, no segment is much longer.
  LevelScale scale;
};

/// A stretch of one recording with one scene.
struct Segment {
  bool silent() const { return label < 0; }

  const Source* source = nullptr;
  Index timeline = 0;  ///< Consecutive files of one recorder share the number.
  double start_s = 0;
  double end_s = 0;
  Index label = -1;
  std::string_view label_text;
  double confidence = 0;  ///< The mean probability of its label.
  bool uncertain = false;
  Index channel = 0;
  LevelStatistics levels;
};

/// Hears what a scan finds; this one ignores it.
class ScanListener {
 public:
  virtual ~ScanListener() = default;

  /// A slice has been scored. Its scene is still open.
  virtual void scored(const Source& /*source*/, const Slice& /*slice*/) {}

  /// A slice has joined `segment`, which is not closed yet.
  virtual void decided(const Segment& /*segment*/, const Slice& /*slice*/) {}

  virtual void closed(const Segment& /*segment*/) {}

  /// A recording could not be scanned, or not to its end.
  virtual void failed(std::string_view /*message*/) {}
};

/// Smooths slices into segments. The smoothing runs on across files, but a segment ends with its file.
class Timeline {
 public:
  /// All must outlive the timeline, as must the sources that it is given.
  Timeline(const Scorer& scorer, const TimelineOptions& options, Index lag_steps, ScanListener& listener);

  void push(const Source& source, Slice slice);

  /// Closes the last segment. What is pushed after that is the next timeline.
  void finish();

 private:
  void assign(const std::vector<Index>& labels);
  void extend(const Source& source, const Slice& slice, Index label);
  void close();

  const Scorer& scorer_;
  const TimelineOptions& options_;
  ScanListener& listener_;
  Smoother smoother_;
  std::deque<std::pair<const Source*, Slice>> undecided_;
  std::optional<Segment> open_;
  Index number_ = 1;
};

/// A segment's row in JSON and CSV.
Json segment_json(const Segment& segment, const LevelScale& scale);

/// `value` rounded to `digits` after the point, so that it prints short.
double rounded(double value, int digits);

}  // namespace soundmark
