#include "dsp/level_meter.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <tuple>
#include <vector>

#include "kernels/elementwise.h"

namespace soundmark {
namespace {

using std::numbers::pi;

/// The curve has four zeros at 0 Hz and these poles.
constexpr std::array<double, 6> poles_hz = {20.598997, 20.598997, 107.65265, 737.86223, 12194.217, 12194.217};
constexpr double fast_s = 0.125;

/// Just under the largest 8-bit sample.
constexpr float full_scale = 0.992F;

double analogue_gain(double hz) {
  double gain = std::pow(hz, 4);
  for (const double pole : poles_hz) gain /= std::hypot(hz, pole);
  return gain;
}

}  // namespace

// The bilinear transform would lose 6 dB at 16 kHz. So each pole is mapped by the exponential, and a symmetric filter
// of seven taps, which is a cubic in cos(angle), takes out the remaining error at four Chebyshev nodes.
AWeighting::AWeighting(Index sample_rate) {
  const auto rate = static_cast<double>(sample_rate);
  std::ranges::transform(poles_hz, poles_.begin(), [&](double hz) { return std::exp(-2 * pi * hz / rate); });
  const auto error_at = [&](double cosine) {
    const std::complex<double> delay = std::polar(1.0, -std::acos(cosine));
    double gain = std::pow(std::abs(1.0 - delay), 4);
    for (const double pole : poles_) gain /= std::abs(1.0 - pole * delay);
    return analogue_gain(std::acos(cosine) * rate / (2 * pi)) / analogue_gain(1000) / gain;
  };
  std::array<double, 4> nodes{};
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes.at(i) = std::lerp(std::cos(0.9 * pi), 1.0, (1 + std::cos(pi * (static_cast<double>(i) + 0.5) / 4)) / 2);
  }
  for (const double node : nodes) {
    std::vector<double> basis = {error_at(node)};
    for (const double other : nodes) {
      if (other == node) continue;
      std::vector<double> longer(basis.size() + 2);
      const std::array factor = {0.5, -other, 0.5};
      for (size_t i = 0; i < 3 * basis.size(); ++i)
        longer[i / 3 + i % 3] += basis[i / 3] * factor.at(i % 3) / (node - other);
      basis = longer;
    }
    std::ranges::transform(taps_, basis, taps_.begin(), std::plus());
  }
}

void AWeighting::settle() {
  for (const std::span<double> state :
       {std::span<double>(inputs_), std::span<double>(outputs_), std::span<double>(sums_)}) {
    std::ranges::replace_if(state, [](double value) { return std::abs(value) < 1e-20; }, 0);
  }
}

LevelMeter::LevelMeter(Index sample_rate)
    : sample_rate_(sample_rate),
      weighting_(sample_rate),
      decay_(std::exp(-1 / (fast_s * static_cast<double>(sample_rate)))) {}

void LevelMeter::push(std::span<const float> samples) {
  if (position_ == 0 && !samples.empty()) weighting_.start_at(samples[0]);
  while (!samples.empty()) {
    const Index end = tick_start(tick_ + 1, sample_rate_);
    const Index count = std::min(end - position_, std::ssize(samples));
    measure(samples.first(count));
    samples = samples.subspan(count);
    position_ += count;
    if (position_ == end) finish();
  }
}

void LevelMeter::measure(std::span<const float> samples) {
  // Local copies stay in registers.
  AWeighting weighting = weighting_;
  auto [sum, flat_sum, fast, fast_max, decay] = std::array{sum_, flat_sum_, fast_, fast_max_, decay_};
  for (const double sample : samples) {
    const double weighted = weighting(sample);
    sum += weighted * weighted;
    flat_sum += sample * sample;
    fast = decay * fast + (1 - decay) * weighted * weighted;
    fast_max = std::max(fast_max, fast);
  }
  weighting_ = weighting;
  std::tie(sum_, flat_sum_, fast_, fast_max_) = std::tie(sum, flat_sum, fast, fast_max);
  if (kernels::peak(samples) < full_scale) {
    last_ = 0;
    return;
  }
  // Three equal samples at full scale are a flat top, and not the peak of a loud wave.
  for (const float sample : samples) {
    run_ = sample == std::exchange(last_, sample) && std::abs(sample) >= full_scale ? std::min(run_ + 1, 4) : 1;
    if (run_ >= 3) clipped_ += run_ == 3 ? 3 : 1;
  }
}

void LevelMeter::finish() {
  const Index count = position_ - tick_start(tick_, sample_rate_);
  if (count <= 0) return;
  const auto samples = static_cast<double>(count);
  // The exponential starts from nothing, which would put a quiet spell that never was into the percentiles.
  const double charged = 1 - std::pow(decay_, static_cast<double>(position_));
  ticks_.push_back({static_cast<float>(sum_ / samples), static_cast<float>(fast_ / charged),
                    static_cast<float>(fast_max_), static_cast<float>(flat_sum_ / samples), static_cast<int32_t>(count),
                    clipped_});
  ++tick_;
  sum_ = flat_sum_ = fast_max_ = 0;
  clipped_ = 0;
  if (fast_ < 1e-30) fast_ = 0;
  weighting_.settle();
}

double decibels(double power) { return 10 * std::log10(std::max(power, 1e-20)); }

}  // namespace soundmark
