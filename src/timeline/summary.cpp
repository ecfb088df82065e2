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
  const auto level = [&](double power) { return Json(rounded(scale.level(power), 2)); };
  return {{"recorder", recorder},
          {"start_time", interval.start ? Json(interval.start->text()) : Json()},
          {"start_s", interval.start ? Json() : Json(start_s)},
          {"label", scene},
          {"seconds", rounded(own.seconds, 3)},
          {"share", rounded(own.seconds / all.seconds, 4)},
          {"laeq_db", level_json(own, scale)},
          {"interval_laeq_db", level_json(all, scale)},
          {"level_unit", scale.unit()},
          {"interval_lafmax_db", all.measured() ? level(interval.fast_max) : Json()},
          {"interval_la10_db", interval.exceeded ? level(interval.exceeded->first) : Json()},
          {"interval_la90_db", interval.exceeded ? level(interval.exceeded->second) : Json()},
          {"clipped", interval.clipped}};
}

struct Day {
  std::array<Exposure, 3> parts;
  double night_fast_max = 0;
  bool clipped = false;
  std::string zone;
};

Json day_row(const std::string& recorder, Index number, const Day& day, const Periods& periods,
             const LevelScale& scale) {
  Json row = {{"recorder", recorder}, {"date", date_text(number)}};
  double weighted = 0;
  for (size_t p = 0; p < 3; ++p) {
    const auto hours = static_cast<double>((periods.at((p + 1) % 3) - periods.at(p) + 24) % 24);
    weighted += hours / 24 * day.parts.at(p).power() * std::pow(10, penalties_db.at(p) / 10);
    row[fmt::format("l{}_db", period_names.at(p))] = level_json(day.parts.at(p), scale);
  }
  row["lden_db"] =
      std::ranges::all_of(day.parts, &Exposure::measured) ? Json(rounded(scale.level(weighted), 2)) : Json();
  row["level_unit"] = scale.unit();
  for (size_t p = 0; p < 3; ++p)
    row[fmt::format("{}_hours", period_names.at(p))] = rounded(day.parts.at(p).measured_s() / 3600, 3);
  row["night_lafmax_db"] = day.parts[2].measured() ? Json(rounded(scale.level(day.night_fast_max), 2)) : Json();
  row["clipped"] = day.clipped;
  row["zone"] = day.zone.empty() ? Json() : Json("UTC" + day.zone);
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

Json level_json(const Exposure& exposure, const LevelScale& scale) {
  return exposure.measured() ? Json(rounded(scale.level(exposure.power()), 2)) : Json();
}

std::string date_text(Index day) { return ClockTime{day * 86400000}.text().substr(0, 10); }

void IntervalSums::decided(const Segment& segment, const Slice& slice) {
  const Source& source = *segment.source;
  for (size_t i = 0; i < slice.ticks.size(); ++i) {
    const Tick& tick = slice.ticks[i];
    const double seconds = slice.tick_seconds(i);
    const double middle_s = slice.tick_start_s(i) + seconds / 2;
    const auto number = static_cast<Index>(axis_s(source, middle_s) / length_s_);
    if ((segment.silent() && tick.flat_power == 0) || (middle_s > source.gap_start_s && middle_s < source.gap_end_s)) {
      open_[number] += {0, seconds, seconds};
      continue;
    }
    open_[number] += {tick.power * seconds, seconds};
    if (place_ != std::pair(&source, number)) measure(intervals_[{source.recorder, number}]);
    place_ = {&source, number};
    levels_.add(tick, seconds);
  }
}

void IntervalSums::measure(Interval& interval) {
  if (&interval == measured_) return;
  publish_levels();
  measured_ = &interval;
  levels_ = {};
  revisited_ = interval.fast_max > 0;
}

void IntervalSums::publish_levels() {
  if (!measured_) return;
  measured_->fast_max = std::max(measured_->fast_max, levels_.fast_max());
  measured_->clipped |= levels_.clipped() > 0;
  measured_->exceeded =
      revisited_ ? std::nullopt : std::optional(std::pair(levels_.exceeded(0.1), levels_.exceeded(0.9)));
}

void IntervalSums::closed(const Segment& segment) {
  const Source& source = *segment.source;
  publish_levels();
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
  std::map<std::pair<std::string, Index>, Day> days;
  for (const auto& [key, interval] : hours.intervals()) {
    if (!interval.start) continue;
    const Index since_morning = key.second - periods[0];
    const Index hour = since_morning % 24 + periods[0];
    Day& day = days[{key.first, since_morning / 24}];
    day.parts.at((hour >= periods[1] ? 1 : 0) + (hour >= periods[2] ? 1 : 0)) += total_of(interval.scenes);
    if (hour >= periods[2]) day.night_fast_max = std::max(day.night_fast_max, interval.fast_max);
    day.clipped |= interval.clipped;
    day.zone = interval.start->text().substr(std::string_view("2024-05-28T23:00:00").size());
  }
  std::vector<Json> rows;
  for (const auto& [key, day] : days) rows.push_back(day_row(key.first, key.second, day, periods, scale));
  return rows;
}

Json blank_interval_row() { return interval_row({}, {}, 0, {}, {}, {}); }
Json blank_day_row() { return day_row({}, 0, {}, {}, {}); }

}  // namespace soundmark
