#pragma once

#include <array>
#include <map>

#include "timeline/timeline.h"

namespace soundmark {

/// What an uncertain segment counts as in summaries.
constexpr const char* uncertain_label = "uncertain";

std::string_view summary_label(const Segment& segment);

/// A time in a recording on its recorder's axis: seconds on its clock since 1970, or without one since its start.
double axis_s(const Source& source, double seconds);

using SceneExposures = std::map<std::string, Exposure, std::less<>>;

Exposure total_of(const SceneExposures& scenes);

/// Null if nothing was measured.
Json level_json(const Exposure& exposure, const LevelScale& scale);

/// "2024-05-28" for a day on that axis.
std::string date_text(Index day);

/// Sums the time and the energy of each scene over equal intervals, for each recorder. Digital silence and a source's
/// gap count as time, but not in any level.
class IntervalSums : public ScanListener {
 public:
  struct Interval {
    std::optional<ClockTime> start;
    SceneExposures scenes;
    double fast_max = 0;
    std::optional<std::pair<double, double>> exceeded;  ///< For 10% and 90% of it; not known where recordings overlap.
    bool clipped = false;
  };

  /// By recorder and number on its axis.
  using Intervals = std::map<std::pair<std::string, Index>, Interval>;

  explicit IntervalSums(double length_s) : length_s_(length_s) {}

  void decided(const Segment& segment, const Slice& slice) override;
  void closed(const Segment& segment) override;

  const Intervals& intervals() const { return intervals_; }

  /// Over all intervals and recorders.
  SceneExposures scenes() const;

  /// A row for each scene of each interval.
  std::vector<Json> rows(const LevelScale& scale) const;

 private:
  void measure(Interval& interval);
  void publish_levels();

  double length_s_;
  Interval* measured_ = nullptr;  ///< The interval that `levels_` is about.
  std::pair<const Source*, Index> place_;
  LevelStatistics levels_;
  bool revisited_ = false;
  std::map<Index, Exposure> open_;  ///< The open segment's, whose scene is known when it closes.
  Intervals intervals_;
};

/// The hours at which the day, the evening and the night begin. The evening may be empty.
using Periods = std::array<Index, 3>;

/// A row with Lday, Levening, Lnight and Lden for each recorder with a clock and each day. A night belongs to the day
/// on which it begins. `hours` must have intervals of an hour.
std::vector<Json> day_rows(const IntervalSums& hours, const Periods& periods, const LevelScale& scale);

/// Rows with the keys of those above, for a header where there are none.
Json blank_interval_row();
Json blank_day_row();

}  // namespace soundmark
