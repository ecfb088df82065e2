#include "report/scan_report.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "report/chart.h"
#include "report/page.h"

namespace soundmark {
namespace {

constexpr size_t most_strips = 32;
constexpr size_t most_day_rows = 400;
constexpr size_t most_failures = 100;
constexpr double day_s = 86400;

std::vector<Cells> day_table(const std::vector<Json>& days) {
  std::vector<Cells> rows = {{"Recorder", "Day", "Lday", "Levening", "Lnight", "Lden", "LAFmax at night",
                              "Hours of day, evening, night", "Zone", ""}};
  for (const Json& day : std::span(days).first(std::min(days.size(), most_day_rows))) {
    rows.push_back({day["recorder"], day["date"]});
    for (const char* key : {"lday_db", "levening_db", "lnight_db", "lden_db", "night_lafmax_db"}) {
      rows.back().push_back(day[key].is_null() ? "" : fmt::format("{:.1f}", day[key].get<double>()));
    }
    rows.back().push_back(fmt::format("{:.2f}, {:.2f}, {:.2f}", day["day_hours"].get<double>(),
                                      day["evening_hours"].get<double>(), day["night_hours"].get<double>()));
    rows.back().emplace_back(day["zone"].is_null() ? "not known" : day["zone"].get<std::string>());
    rows.back().emplace_back(day["clipped"] ? "clipped" : "");
  }
  return rows;
}

/// A table of scenes for each recorder with a clock, if there are several.
std::vector<std::vector<Cells>> recorder_tables(const IntervalSums& hours, const LevelScale& scale) {
  std::map<std::string, SceneExposures> recorders;
  for (const auto& [key, hour] : hours.intervals()) {
    for (const auto& [scene, own] : hour.scenes) {
      if (hour.start) recorders[key.first][scene] += own;
    }
  }
  std::vector<std::vector<Cells>> tables;
  for (const auto& [recorder, scenes] : recorders) {
    if (recorders.size() > 1 && tables.size() < most_day_rows)
      tables.emplace_back(scene_table(scenes, scale))[0][0] = recorder;
  }
  return tables;
}

}  // namespace

Strip* ScanReport::strip_at(const Source& source, double at_s) {
  const std::pair key(source.recorder, source.start ? static_cast<Index>(at_s / day_s) : 0);
  if (const auto found = strips_.find(key); found != strips_.end()) return &found->second;
  strips_left_out_ |= strips_.size() == most_strips;
  return strips_left_out_ ? nullptr : &strips_.try_emplace(key, at_s, source.start.has_value()).first->second;
}

void ScanReport::decided(const Segment& segment, const Slice& slice) {
  hours_.decided(segment, slice);
  const Source& source = *segment.source;
  const size_t columns = slice.spectrum.size() / spectrum_bands;
  for (size_t i = 0; i < slice.ticks.size(); ++i) {
    const double at_s = axis_s(source, slice.tick_start_s(i));
    Strip* strip = strip_at(source, at_s);
    if (!strip) continue;
    strip->add_level(at_s, slice.ticks[i], slice.tick_seconds(i));
    strip->add_spectrum(
        at_s, at_s + slice.tick_seconds(i),
        std::span(slice.spectrum).subspan(i * columns / slice.ticks.size() * spectrum_bands, spectrum_bands));
  }
}

void ScanReport::closed(const Segment& segment) {
  hours_.closed(segment);
  ++segments_;
  clipped_ += segment.levels.clipped() > 0 ? 1 : 0;
  const Source& source = *segment.source;
  const double end_s = axis_s(source, segment.end_s);
  for (double from_s = axis_s(source, segment.start_s); from_s < end_s;) {
    const double to_s = source.start ? std::min(end_s, day_s * (std::floor(from_s / day_s) + 1)) : end_s;
    if (Strip* strip = strip_at(source, from_s)) strip->add_scene(from_s, to_s, summary_label(segment));
    from_s = to_s;
  }
}

void ScanReport::failed(std::string_view message) {
  if (failures_.size() < most_failures) failures_.emplace_back(message);
}

Json ScanReport::colours() const {
  Json all = Json::object();
  for (const auto& [scene, exposure] : hours_.scenes()) {
    all[scene] = series_colour(std::ranges::find(facts_.labels, scene) - facts_.labels.begin());
    if (scene == silence_label) all[scene] = "#2b303a";
    if (scene == uncertain_label) all[scene] = "#8d94a0";
  }
  return all;
}

Json ScanReport::hour_charts(const Json& colours) const {
  Json charts = Json::array();
  size_t rows = 0;
  Index last_day = -1;
  for (const auto& [key, hour] : hours_.intervals()) {
    const auto& [recorder, number] = key;
    // An hour or less of a recording without a clock would be one cell.
    if (!hour.start && !hours_.intervals().contains({recorder, 1})) continue;
    const bool fresh = charts.empty() || charts.back()["recorder"] != recorder;
    if (fresh || number / 24 != last_day) {
      if (++rows > most_day_rows) break;
      if (fresh) charts.push_back({{"recorder", recorder}});
      last_day = number / 24;
      charts.back()["days"].push_back({{"name", hour.start ? date_text(last_day) : fmt::format("day {}", last_day + 1)},
                                       {"hours", std::vector(24, Json{{"level", ""}})}});
    }
    const Exposure all = total_of(hour.scenes);
    const auto& [scene, own] =
        *std::ranges::max_element(hour.scenes, {}, [](const auto& entry) { return entry.second.seconds; });
    charts.back()["days"].back()["hours"][number % 24] = {
        {"level", all.measured() ? fmt::format("{:.0f}", facts_.scale.level(all.power())) : "-"},
        {"colour", colours.at(scene)},
        {"detail",
         fmt::format("{} for {} of {}", scene, percent(own.seconds / all.seconds), duration_text(all.seconds))}};
  }
  return charts;
}

std::string ScanReport::html(const std::string& title, const std::vector<std::string>& warnings) const {
  const Json palette = colours();
  const Exposure all = total_of(hours_.scenes());
  Json page = {{"title", title},
               {"headline", fmt::format("{} in {}", duration_text(all.seconds), counted(segments_, "segment"))},
               {"unit", facts_.scale.unit()},
               {"method", facts_.method},
               {"top_khz", fmt::format("{:.3g}", facts_.top_hz / 1000)},
               {"warnings", warnings},
               {"legend", Json::array()},
               {"tables", Json::array()},
               {"strips", Json::array()},
               {"charts", hour_charts(palette)}};
  for (const std::string& failure : failures_) page["warnings"].push_back(failure);
  if (clipped_ > 0)
    page["warnings"].push_back(fmt::format("Clipping makes the levels of {} too low; segments.csv marks which.",
                                           counted(clipped_, "segment")));
  if (all.gap_s > 0)
    page["method"].push_back(fmt::format("{} of digital silence or calibration does not count in any level here.",
                                         duration_text(all.gap_s)));
  if (strips_left_out_)
    page["warnings"].push_back(
        fmt::format("Only the first {} days or recordings are drawn. The tables cover all.", most_strips));
  for (const auto& [scene, colour] : palette.items()) page["legend"].push_back({{"scene", scene}, {"colour", colour}});
  if (segments_ > 0) page["tables"].push_back(scene_table(hours_.scenes(), facts_.scale));
  for (const std::vector<Cells>& table : recorder_tables(hours_, facts_.scale)) page["tables"].push_back(table);
  if (const std::vector<Json> days = day_rows(hours_, facts_.periods, facts_.scale); !days.empty())
    page["tables"].push_back(day_table(days));
  for (const auto& [key, strip] : strips_) {
    Json drawing = strip.drawing(facts_.scale, palette);
    if (drawing.is_null()) continue;
    drawing["title"] = key.second > 0 ? fmt::format("{}, {}", date_text(key.second), key.first) : key.first;
    page["strips"].push_back(drawing);
  }
  return render_page("scan_report", page);
}

}  // namespace soundmark
