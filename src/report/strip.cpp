#include "report/strip.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "report/picture.h"

namespace soundmark {
namespace {

constexpr double most_columns = 1500;

// The places in strip.svg.
constexpr double left = 44;
constexpr double width = 940;
constexpr double level_top = 140;
constexpr double level_height = 80;

}  // namespace

void Strip::Column::add(const Column& other) {
  exposure += other.exposure;
  fast_max = std::max(fast_max, other.fast_max);
  spectra += other.spectra;
  std::ranges::transform(sums, other.sums, sums.begin(), std::plus());
  for (const auto& [scene, seconds] : other.scenes) scenes[scene] += seconds;
}

void Strip::spread(double from_s, double to_s, const std::function<void(Column&, double)>& add) {
  from_s = std::max(0.0, from_s - start_s_);
  to_s -= start_s_;
  for (; to_s > most_columns * column_s_; column_s_ *= 2) {
    columns_.resize(round_up(std::ssize(columns_), 2));
    for (size_t i = 0; i < columns_.size(); i += 2) {
      columns_[i].add(columns_[i + 1]);
      columns_[i / 2] = Column(columns_[i]);
    }
    columns_.resize(columns_.size() / 2);
  }
  for (auto i = static_cast<size_t>(from_s / column_s_); static_cast<double>(i) * column_s_ < to_s - 1e-4; ++i) {
    if (i >= columns_.size()) columns_.resize(i + 1);
    const double begin_s = static_cast<double>(i) * column_s_;
    add(columns_[i], std::min(to_s, begin_s + column_s_) - std::max(from_s, begin_s));
  }
}

void Strip::add_level(double at_s, const Tick& tick, double seconds) {
  spread(at_s, at_s + seconds, [&](Column& column, double share_s) {
    column.exposure += {tick.power * share_s, share_s};
    column.fast_max = std::max(column.fast_max, tick.fast_max);
  });
}

void Strip::add_spectrum(double from_s, double to_s, std::span<const uint8_t> bands) {
  spread(from_s, to_s, [&](Column& column, double share_s) {
    const auto weight = static_cast<float>(share_s);
    column.spectra += weight;
    std::ranges::transform(column.sums, bands, column.sums.begin(),
                           [&](float sum, uint8_t level) { return sum + weight * static_cast<float>(level); });
  });
}

void Strip::add_scene(double from_s, double to_s, std::string_view scene) {
  spread(from_s, to_s, [&](Column& column, double share_s) { column.scenes[scene] += share_s; });
}

double Strip::x(double column) const {
  return rounded(left + width * column / static_cast<double>(columns_.size()), 2);
}

std::string Strip::time_text(double seconds) const {
  const Index whole = std::llround(seconds);
  return fmt::format("{:02}:{:02}:{:02}", has_clock_ ? whole / 3600 % 24 : whole / 3600, whole / 60 % 60, whole % 60);
}

std::string Strip::picture() const {
  Heatmap map{spectrum_bands, std::ssize(columns_)};
  for (size_t band = 0; band < spectrum_bands; ++band) {
    for (const Column& column : columns_)
      map.values.push_back(column.spectra > 1e-3 ? column.sums.at(band) / column.spectra : NAN);
  }
  // Digital silence would take up the range of colours.
  const float top = std::ranges::max(map.values, {}, [](float value) { return std::isnan(value) ? 0 : value; });
  std::ranges::replace_if(map.values, [&](float value) { return value < top - 80; }, top - 80);
  return picture_url({map});
}

Json Strip::scene_runs(const Json& colours) const {
  const auto scene_at = [&](size_t i) {
    const auto& scenes = columns_[i].scenes;
    return scenes.empty() ? std::string_view()
                          : std::ranges::max_element(scenes, {}, [](const auto& own) { return own.second; })->first;
  };
  Json runs = Json::array();
  for (size_t begin = 0, end = 0; begin < columns_.size(); begin = end) {
    const std::string_view scene = scene_at(begin);
    while (end < columns_.size() && scene_at(end) == scene) ++end;
    if (scene.empty()) continue;
    const auto [from, to] = std::pair(static_cast<double>(begin), static_cast<double>(end));
    runs.push_back({{"x", x(from)},
                    {"width", rounded(x(to) - x(from), 2)},
                    {"colour", colours.at(scene)},
                    {"scene", scene},
                    {"named", x(to) - x(from) > 6.5 * static_cast<double>(scene.size()) + 6},
                    {"time", time_text(start_s_ + from * column_s_) + " to " + time_text(start_s_ + to * column_s_)}});
  }
  return runs;
}

Json Strip::level_curves(const LevelScale& scale) const {
  double loudest = -HUGE_VAL;
  double quietest = HUGE_VAL;
  for (const Column& column : columns_) {
    loudest = std::max(loudest, scale.level(column.fast_max));
    if (column.exposure.seconds > 0) quietest = std::min(quietest, scale.level(column.exposure.power()));
  }
  const double top = 10 * std::ceil(loudest / 10);
  const double range = std::clamp(20 * std::ceil((top - quietest) / 20), 20.0, 80.0);
  const auto curve = [&](const std::function<double(const Column&)>& power) {
    std::string path;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].exposure.seconds < 1e-3) continue;
      const double y = level_top + level_height * std::min(1.0, (top - scale.level(power(columns_[i]))) / range);
      const bool joined = i > 0 && columns_[i - 1].exposure.seconds >= 1e-3;
      path +=
          fmt::format("{}{:.1f} {:.1f}{}", joined ? 'L' : 'M', x(static_cast<double>(i) + 0.5), y, joined ? "" : "h0");
    }
    return path;
  };
  return {{"laeq", curve([](const Column& column) { return column.exposure.power(); })},
          {"lafmax", curve(&Column::fast_max)},
          {"marks", {std::lround(top), std::lround(top - range / 2), std::lround(top - range)}}};
}

Json Strip::time_marks() const {
  constexpr std::array<double, 15> steps_s = {1,   2,    5,    10,   30,    60,    120,  300,
                                              600, 1800, 3600, 7200, 10800, 21600, 86400};
  const double length_s = column_s_ * static_cast<double>(columns_.size());
  const auto* const fitting = std::ranges::lower_bound(steps_s, length_s / 12);
  const double step_s = fitting == steps_s.end() ? 86400 * std::ceil(length_s / 12 / 86400) : *fitting;
  Json marks = Json::array();
  for (auto i = static_cast<Index>(std::ceil(start_s_ / step_s));
       static_cast<double>(i) * step_s <= start_s_ + length_s; ++i) {
    const double at_s = static_cast<double>(i) * step_s;
    marks.push_back({{"x", x((at_s - start_s_) / column_s_)}, {"text", time_text(at_s)}});
  }
  return marks;
}

Json Strip::drawing(const LevelScale& scale, const Json& colours) const {
  if (columns_.empty()) return {};
  return {
      {"picture", picture()}, {"runs", scene_runs(colours)}, {"level", level_curves(scale)}, {"times", time_marks()}};
}

}  // namespace soundmark
