#include "dsp/mixer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "kernels/elementwise.h"

namespace soundmark {
namespace {

/// Far above any full scale, and low enough that a spectrum's power stays finite.
constexpr float loudest_sample = 1e12F;

}  // namespace

double Mixer::elapsed_s() const { return earlier_s_ + static_cast<double>(frames_) / static_cast<double>(rate_); }

float Mixer::checked_peak(std::span<const float> samples) const {
  const float peak = kernels::peak(samples);
  if (peak <= loudest_sample) return peak;
  const auto bad = std::ranges::find_if(samples, [](float x) { return !(std::abs(x) <= loudest_sample); });
  const double at_s =
      elapsed_s() + static_cast<double>(bad - samples.begin() - block_frames_) / static_cast<double>(rate_);
  throw InputError("{} has a sample of {} at {:.3f} s, which no sound has; repair it at its source", name_, *bad, at_s);
}

std::span<const float> Mixer::mono(const AudioBlock& block) {
  if (channel_ > block.channels) {
    throw InputError("{} has {}, so no channel {}", name_, counted(block.channels, "channel"), channel_);
  }
  if (block.sample_rate != rate_) {
    earlier_s_ = elapsed_s();
    frames_ = 0;
    rate_ = block.sample_rate;
  }
  frames_ += block_frames_ = block.frames;
  std::span<const float> samples = block.channel(std::max<Index>(channel_ - 1, 0));
  float peak = checked_peak(samples);
  if (channel_ == 0 && block.channels > 1) {
    mix_.assign(samples.begin(), samples.end());
    const auto share = 1 / static_cast<float>(block.channels);
    channel_peaks_ += peak * share;
    for (Index c = 1; c < block.channels; ++c) {
      channel_peaks_ += checked_peak(block.channel(c)) * share;
      std::ranges::transform(mix_, block.channel(c), mix_.begin(), std::plus());
    }
    kernels::scale(mix_, share, mix_.data());
    samples = mix_;
    peak = kernels::peak(samples);
  }
  mix_peaks_ += peak;
  return samples;
}

std::span<const float> Mixer::audible(const AudioBlock& block) {
  const std::span<const float> mixed = mono(block);
  return cancels() ? block.channel(0) : mixed;
}

}  // namespace soundmark
