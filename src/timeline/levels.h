#pragma once

#include <map>

#include "base/files.h"
#include "dsp/level_meter.h"

namespace soundmark {

/// Turns powers into the levels that are reported.
struct LevelScale {
  double level(double power) const { return decibels(power) + full_scale_db; }
  const char* unit() const { return calibrated ? "dB SPL" : "dBFS"; }

  double full_scale_db = 0;  ///< The level of a mean square of 1.
  bool calibrated = false;
};

/// A-weighted power summed over time.
struct Exposure {
  Exposure& operator+=(const Exposure& other) {
    energy += other.energy;
    seconds += other.seconds;
    gap_s += other.gap_s;
    return *this;
  }

  double measured_s() const { return seconds - gap_s; }
  bool measured() const { return measured_s() > 1e-6; }
  double power() const { return measured() ? energy / measured_s() : 0; }

  double energy = 0;
  double seconds = 0;
  double gap_s = 0;  ///< The part of them that measures nothing.
};

/// The statistics of a run of ticks, in memory that does not grow with its length.
class LevelStatistics {
 public:
  void add(const Tick& tick, double seconds);

  const Exposure& exposure() const { return exposure_; }
  double fast_max() const { return fast_max_; }
  Index clipped() const { return clipped_; }

  /// The fast power that is exceeded for `share` of the time, within 0.01 dB.
  double exceeded(double share) const;

 private:
  Exposure exposure_;
  double fast_max_ = 0;
  Index clipped_ = 0;
  std::map<int, double> seconds_by_level_;
};

/// The steady tone in a recording of a sound calibrator.
struct CalibratorTone {
  double power = 0;
  Index channel = 0;  ///< Counted from 1; 0 if all channels have it alike.
  double start_s = 0;
  double end_s = 0;
};

/// Looks through the first ten minutes of `channel`, or with 0 of all. Throws InputError unless a tone of 1 kHz or
/// 250 Hz is steady for a second, and is not clipped.
CalibratorTone measure_calibrator(const Path& path, Index channel);

}  // namespace soundmark
