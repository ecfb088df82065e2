#pragma once

#include <array>

#include "base/json.h"
#include "timeline/summary.h"

namespace soundmark {

/// A picture of a stretch of one recorder's axis: scenes, spectrogram and level. Its columns widen as it grows, so its
/// size is bounded.
class Strip {
 public:
  Strip(double start_s, bool has_clock) : start_s_(start_s), has_clock_(has_clock) {}

  /// Times are on the axis. What lies before the strip's start is left out.
  void add_level(double at_s, const Tick& tick, double seconds);
  void add_spectrum(double from_s, double to_s, std::span<const uint8_t> bands);
  void add_scene(double from_s, double to_s, std::string_view scene);

  /// The values for strip.svg. `colours` has one for each scene.
  Json drawing(const LevelScale& scale, const Json& colours) const;

 private:
  struct Column {
    void add(const Column& other);

    Exposure exposure;
    float fast_max = 0;
    float spectra = 0;
    std::array<float, spectrum_bands> sums{};
    std::map<std::string_view, double> scenes;
  };

  /// Calls `add` with each column that the stretch touches, and how long.
  void spread(double from_s, double to_s, const std::function<void(Column&, double)>& add);
  std::string picture() const;
  Json scene_runs(const Json& colours) const;
  Json level_curves(const LevelScale& scale) const;
  Json time_marks() const;
  std::string time_text(double seconds) const;
  double x(double column) const;

  double start_s_;
  bool has_clock_;
  double column_s_ = 0.25;
  std::vector<Column> columns_;
};

}  // namespace soundmark
