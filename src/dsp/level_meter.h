#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <utility>

#include "base/numbers.h"

namespace soundmark {

/// Levels are kept for stretches of this many to the second.
constexpr Index ticks_per_second = 20;

/// The first sample of a tick.
constexpr Index tick_start(Index tick, Index sample_rate) { return tick * sample_rate / ticks_per_second; }

/// One tick of one channel. Powers are mean squares, at full scale 1.
struct Tick {
  float power = 0;     ///< A-weighted, like the next two.
  float fast = 0;      ///< With the 125 ms exponential, at the tick's end.
  float fast_max = 0;  ///< The highest of that within the tick.
  float flat_power = 0;
  int32_t samples = 0;
  int32_t clipped = 0;  ///< Samples that are part of a flat top at full scale.
};

/// The A-weighting of IEC 61672 as a filter, true to the curve up to 0.45 of any sample rate.
class AWeighting {
 public:
  explicit AWeighting(Index sample_rate);

  /// The filter starts as if `first` had always been there, so that an offset makes no click.
  void start_at(double first) { inputs_[0] = first; }

  double operator()(double x) {
    for (size_t i = 0; i < 4; ++i) x = outputs_[i] = x - std::exchange(inputs_[i], x) + poles_[i] * outputs_[i];
    for (size_t i = 4; i < 6; ++i) x = outputs_[i] = x + poles_[i] * outputs_[i];
    const double y = sums_[0] + taps_[0] * x;
    for (size_t i = 1; i < taps_.size(); ++i) sums_[i - 1] = (i < sums_.size() ? sums_[i] : 0) + taps_[i] * x;
    return y;
  }

  /// Zeroes what has all but died away, which would otherwise become subnormal and slow.
  void settle();

 private:
  std::array<double, 6> poles_{};
  std::array<double, 7> taps_{};
  std::array<double, 4> inputs_{};
  std::array<double, 6> outputs_{};
  std::array<double, 6> sums_{};
};

/// Turns one channel into ticks.
class LevelMeter {
 public:
  explicit LevelMeter(Index sample_rate);

  void push(std::span<const float> samples);

  /// Ends the last tick, which may be short.
  void finish();

  /// Those that have not been taken away.
  std::deque<Tick>& ticks() { return ticks_; }

 private:
  void measure(std::span<const float> samples);

  Index sample_rate_;
  AWeighting weighting_;
  double decay_;  ///< Of the exponential, in one sample.
  Index position_ = 0;
  Index tick_ = 0;
  double sum_ = 0;
  double flat_sum_ = 0;
  double fast_ = 0;
  double fast_max_ = 0;
  float last_ = 0;
  int32_t run_ = 0;
  int32_t clipped_ = 0;
  std::deque<Tick> ticks_;
};

/// 10 log10(power), but not below -200.
double decibels(double power);

}  // namespace soundmark
