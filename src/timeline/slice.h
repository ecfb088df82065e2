#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "dsp/level_meter.h"

namespace soundmark {

constexpr Index spectrum_bands = 48;

/// The part of a recording that one window speaks for: its middle, or up to an end of the recording. Slices follow each
/// other without gaps. Times count from the recording's start.
struct Slice {
  struct Facts {
    double start_s = 0;
    double end_s = 0;
    double window_start_s = 0;
    double window_end_s = 0;  ///< 0 for the remainder after the last window, which repeats that one's scores.
    double heard_db = 0;      ///< The A-weighted level of what the model heard, at full scale 0 dB.
    Index channel = 0;        ///< That of the ticks, counted from 1.
  };

  double seconds() const { return facts.end_s - facts.start_s; }

  /// The time and the length of tick `i`.
  double tick_start_s(size_t i) const { return facts.start_s + static_cast<double>(i) / ticks_per_second; }
  double tick_seconds(size_t i) const {
    return (i + 1 < ticks.size() ? tick_start_s(i + 1) : facts.end_s) - tick_start_s(i);
  }

  Facts facts;
  std::vector<float> probabilities;
  std::vector<Tick> ticks;
  std::vector<uint8_t> spectrum;  ///< [columns][bands], evenly spread over the slice, in dB above -150.
};

using TakeSlice = std::function<void(Slice&)>;

}  // namespace soundmark
