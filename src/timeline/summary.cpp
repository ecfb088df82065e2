#include "timeline/summary.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace soundmark {
namespace {

constexpr std::array<const char*, 3> period_names = {"day", "evening", "night"};
constexpr std::array<double, 3> penalties_db = {0, 5, 10};

Json interval_row(const std::string& recorder, const IntervalSums::Interval& interval, double start_s,
                  std::string_view scene, const Exposure& own, const LevelScale& scale) {
  const Exposure all = total_of(interval.scenes);
  return {{"recorder", recorder},
          {"start_time", interval.start ? Json(interval.start->text()) : Json()},
          {"start_s", interval.start ? Json() : Json(start_s)},
          {"label", scene},
          {"seconds", rounded(own.seconds, 3)},
          {"share", rounded(own.seconds / all.seconds, 4)},
          {"laeq_db", rounded(scale.level(own.power()), 2)},
          {"interval_laeq_db", rounded(scale.level(all.power()), 2)},
          {"level_unit", scale.unit()}};
}

Json day_row(const std::string& recorder, Index day, const std::array<Exposure, 3>& parts, const Periods& periods,
             const LevelScale& scale) {
  Json row = {{"recorder", recorder}, {"date", ClockTime{day * 86400000}.text().substr(0, 10)}};
  double weighted = 0;
  for (size_t p = 0; p < 3; ++p) {
    const Exposure& part = parts.at(p);
    const auto hours = static_cast<double>((periods.at((p + 1) % 3) - periods.at(p) + 24) % 24);
    weighted += hours / 24 * part.power() * std::pow(10, penalties_db.at(p) / 10);
    row[fmt::format("l{}_db", period_names.at(p))] =
        part.seconds > 0 ? Json(rounded(scale.level(part.power()), 2)) : Json();
  }
  const bool whole = std::ranges::all_of(parts, [](const Exposure& part) { return part.seconds > 0; });
  row["lden_db"] = whole ? Json(rounded(scale.level(weighted), 2)) : Json();
  row["level_unit"] = scale.unit();
  for (size_t p = 0; p < 3; ++p)
    row[fmt::format("{}_hours", period_names.at(p))] = rounded(parts.at(p).seconds / 3600, 3);
  return row;
}

}  // namespace

std::string_view summary_label(const Segment& segment) {
  return segment.uncertain ? uncertain_label : segment.label_text;
}

double axis_s(const Source& source, double seconds) {
  return seconds + (source.start ? static_cast<double>(source.start->local_ms) / 1000 : 0);
}

Exposure total_of(const SceneExposures& scenes) {
  Exposure total;
  for (const auto& [scene, own] : scenes) total += own;
  return total;
}

void IntervalSums::decided(const Segment& segment, const Slice& slice) {
  for (size_t i = 0; i < slice.ticks.size(); ++i) {
    const double seconds = slice.tick_seconds(i);
    const double middle_s = axis_s(*segment.source, slice.tick_start_s(i) + seconds / 2);
    open_[static_cast<Index>(middle_s / length_s_)] += {slice.ticks[i].power * seconds, seconds};
  }
}

void IntervalSums::closed(const Segment& segment) {
  const Source& source = *segment.source;
  for (const auto& [number, exposure] : std::exchange(open_, {})) {
    Interval& interval = intervals_[{source.recorder, number}];
    if (source.start)
      interval.start = ClockTime{0, source.start->offset_minutes}.after(static_cast<double>(number) * length_s_);
    interval.scenes[std::string(summary_label(segment))] += exposure;
  }
}

SceneExposures IntervalSums::scenes() const {
  SceneExposures sums;
  for (const auto& [key, interval] : intervals_) {
    for (const auto& [scene, own] : interval.scenes) sums[scene] += own;
  }
  return sums;
}

std::vector<Json> IntervalSums::rows(const LevelScale& scale) const {
  std::vector<Json> all;
  for (const auto& [key, interval] : intervals_) {
    for (const auto& [scene, own] : interval.scenes) {
      all.push_back(interval_row(key.first, interval, static_cast<double>(key.second) * length_s_, scene, own, scale));
    }
  }
  return all;
}

std::vector<Json> day_rows(const IntervalSums& hours, const Periods& periods, const LevelScale& scale) {
  std::map<std::pair<std::string, Index>, std::array<Exposure, 3>> days;
  for (const auto& [key, interval] : hours.intervals()) {
    if (!interval.start) continue;
    const Index since_morning = key.second - periods[0];
    const Index hour = since_morning % 24 + periods[0];
    days[{key.first, since_morning / 24}].at((hour >= periods[1] ? 1 : 0) + (hour >= periods[2] ? 1 : 0)) +=
        total_of(interval.scenes);
  }
  std::vector<Json> rows;
  for (const auto& [key, parts] : days) rows.push_back(day_row(key.first, key.second, parts, periods, scale));
  return rows;
}

Json blank_interval_row() { return interval_row({}, {}, 0, {}, {}, {}); }
Json blank_day_row() { return day_row({}, 0, {}, {}, {}); }

}  // namespace soundmark
