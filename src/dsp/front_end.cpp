#include "dsp/front_end.h"

#include <algorithm>
#include <numbers>

#include "kernels/elementwise.h"

namespace soundmark {
namespace {

/// Fills `margin` places on both sides of `size` samples.
void pad_ends(float* samples, Index size, Index margin, FrontEndOptions::Padding padding) {
  const Index period = std::max<Index>(1, 2 * (size - 1));
  const bool reflect = padding == FrontEndOptions::Padding::reflect;
  for (Index i = 1; i <= margin; ++i) {
    const Index inward = i < size ? i : std::min(i % period, period - i % period);
    samples[-i] = reflect ? samples[inward] : 0;
    samples[size - 1 + i] = reflect ? samples[size - 1 - inward] : 0;
  }
}

/// The slope over five frames. `out` has four frames fewer than `in`.
void delta(const float* __restrict in, Index out_frames, Index mels, float* __restrict out) {
  for (Index i = 0; i < out_frames * mels; ++i) {
    out[i] = (in[i + 3 * mels] - in[i + mels]) * 0.1F + (in[i + 4 * mels] - in[i]) * 0.2F;
  }
}

kernels::Logarithm logarithm(const FrontEndOptions& options) {
  const auto floor = static_cast<float>(options.floor);
  if (options.scale == FrontEndOptions::Scale::ln) return {.offset = floor};
  return {.floor = floor, .factor = 10 / std::numbers::ln10_v<float>};
}

}  // namespace

FrontEnd::FrontEnd(FrontEndOptions options) : options_(std::move(options)) {
  options_.check_features();
  for (Index r = 0; r < options_.resolutions(); ++r) {
    resolutions_.push_back(
        {{frame_window(options_.taper, options_.frame_length(r), options_.n_fft[r]), options_.hop(r)},
         mel_bands(options_.mel_options(r))});
  }
}

void FrontEnd::compute(std::span<const float> samples, float* features, Buffer& scratch) const {
  const Index size = std::ssize(samples);
  const Index mels = options_.n_mels;
  const Index margin = std::ranges::max(options_.n_fft) / 2;
  Index most = 0;
  for (const Resolution& r : resolutions_) {
    const Index plane = options_.deltas ? Scratch::room((1 + size / r.stft.hop) * mels) : 0;
    most = std::max(most, r.stft.scratch_size() + 2 * plane);
  }
  Scratch memory(scratch.grow(Scratch::room(size + 2 * margin) + most));

  float* signal = memory.take(size + 2 * margin) + margin;
  const float peak = options_.peak_normalise ? kernels::peak(samples) : 1;
  kernels::scale(samples, peak > 1e-20F ? 1 / peak : 1, signal);
  pad_ends(signal, size, margin, options_.padding);

  for (const Resolution& r : resolutions_) {
    Scratch own = memory;
    const Index frames = 1 + size / r.stft.hop;
    float* log_mel = options_.deltas ? own.take(frames * mels) : features;
    float* slopes = options_.deltas ? own.take(frames * mels) : nullptr;
    kernels::log_mel(r.stft, r.bands, logarithm(options_), signal - r.stft.n_fft() / 2, frames, log_mel, own.rest());
    if (!options_.deltas) {
      features += frames * mels;
    } else if (const Index kept = frames - 8; kept > 0) {
      delta(log_mel, frames - 4, mels, slopes);
      features = std::copy_n(log_mel + 4 * mels, kept * mels, features);
      features = std::copy_n(slopes + 2 * mels, kept * mels, features);
      delta(slopes, kept, mels, features);
      features += kept * mels;
    }
  }
}

}  // namespace soundmark
