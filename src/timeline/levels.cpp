#include "timeline/levels.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "audio/decoder.h"
#include "base/error.h"

namespace soundmark {
namespace {

constexpr double bins_per_db = 50;
constexpr double steady_db = 0.3;
constexpr double a_weight_at_250_hz = -8.65;

/// Calibrators give 1 kHz, which the A curve leaves alone, and pistonphones 250 Hz. Both state the unweighted level.
bool is_tone(const Tick& tick) {
  const double weight_db = decibels(tick.power) - decibels(tick.flat_power);
  return tick.power > 0 && (std::abs(weight_db) < steady_db || std::abs(weight_db - a_weight_at_250_hz) < steady_db);
}

struct SteadyTone : Tick {
  Index begin = 0;
  Index end = 0;
};

/// The loudest second of steady tone, or nothing. A file that is all tone may be a little shorter.
SteadyTone steady_tone(const std::deque<Tick>& ticks) {
  const Index needed = std::clamp<Index>(std::ssize(ticks) - 2, 8, ticks_per_second);
  SteadyTone best;
  for (Index begin = 0, end = 0; begin < std::ssize(ticks); begin = std::max(end, begin + 1)) {
    Tick sum;
    for (end = begin; end < std::ssize(ticks) && is_tone(ticks[end]) &&
                      std::abs(decibels(ticks[end].flat_power) - decibels(ticks[begin].flat_power)) < steady_db;
         ++end) {
      sum.flat_power += (ticks[end].flat_power - sum.flat_power) / static_cast<float>(end - begin + 1);
      sum.clipped += ticks[end].clipped;
    }
    if (end - begin >= needed && sum.flat_power > best.flat_power) best = {sum, begin, end};
  }
  return best;
}

}  // namespace

void LevelStatistics::add(const Tick& tick, double seconds) {
  exposure_ += {tick.power * seconds, seconds};
  fast_max_ = std::max<double>({fast_max_, tick.fast_max});
  clipped_ += tick.clipped;
  seconds_by_level_[static_cast<int>(std::lround(bins_per_db * decibels(tick.fast)))] += seconds;
}

double LevelStatistics::exceeded(double share) const {
  double above_s = 0;
  for (const auto& [bin, seconds] : std::views::reverse(seconds_by_level_)) {
    above_s += seconds;
    if (above_s >= share * exposure_.seconds) return std::min(fast_max_, std::pow(10, bin / bins_per_db / 10));
  }
  return 0;
}

CalibratorTone measure_calibrator(const Path& path, Index channel) {
  Decoder decoder(path);
  Mixer mixer(path, 0);
  std::vector<LevelMeter> meters;
  for (AudioBlock block; mixer.elapsed_s() < 600 && (block = decoder.next()).frames > 0;) {
    mixer.mono(block);
    meters.resize(block.channels, LevelMeter(block.sample_rate));
    for (Index c = 0; c < block.channels; ++c) meters[c].push(block.channel(c));
  }
  std::vector<SteadyTone> tones(std::max<size_t>({meters.size(), static_cast<size_t>(channel), 1}));
  std::ranges::transform(meters, tones.begin(), [](LevelMeter& meter) { return steady_tone(meter.ticks()); });
  const auto loudest = std::ranges::max_element(tones, {}, &Tick::flat_power);
  const auto chosen = channel > 0 && meters.size() > 1 ? tones.begin() + (channel - 1) : loudest;
  if (chosen->flat_power == 0) {
    throw InputError("{} has no steady tone of 1 kHz or 250 Hz that lasts a second{}", path,
                     channel > 0 ? fmt::format(" in channel {}", channel) : "");
  }
  if (chosen->clipped > 0) throw InputError("{}: the calibrator's tone is clipped; record it at a lower gain", path);
  const auto is_alike = [&](const Tick& tone) {
    return std::abs(decibels(tone.flat_power) - decibels(chosen->flat_power)) < 0.05;
  };
  const bool alike = std::ranges::all_of(std::span(tones).first(meters.size()), is_alike);
  return {chosen->flat_power, alike ? channel : chosen - tones.begin() + 1,
          static_cast<double>(chosen->begin) / ticks_per_second, static_cast<double>(chosen->end) / ticks_per_second};
}

}  // namespace soundmark
