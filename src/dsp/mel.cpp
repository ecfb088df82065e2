#include "dsp/mel.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace soundmark {
namespace {

// Slaney's scale is linear up to 1 kHz, which is 15 mel. Above that, 27 mel multiply the frequency by 6.4.
const double slaney_step = std::log(6.4) / 27;

double to_mel(double hz, MelScale scale) {
  if (scale == MelScale::htk) return 2595 * std::log10(1 + hz / 700);
  return hz < 1000 ? hz * 0.015 : 15 + std::log(hz / 1000) / slaney_step;
}

double to_hz(double mel, MelScale scale) {
  if (scale == MelScale::htk) return 700 * (std::pow(10, mel / 2595) - 1);
  return mel < 15 ? mel / 0.015 : 1000 * std::exp((mel - 15) * slaney_step);
}

}  // namespace

std::vector<float> frame_window(Taper taper, Index length, Index n_fft) {
  const double level = taper == Taper::hann ? 0.5 : 0.54;
  std::vector<float> window(n_fft);
  for (Index i = 0; i < length; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length);
    window[(n_fft - length) / 2 + i] = static_cast<float>(level - (1 - level) * std::cos(angle));
  }
  return window;
}

std::vector<kernels::MelBand> mel_bands(const MelOptions& options) {
  const double lowest = to_mel(options.fmin_hz, options.scale);
  const double step = (to_mel(options.fmax_hz, options.scale) - lowest) / static_cast<double>(options.n_mels + 1);
  const double bin_hz = static_cast<double>(options.sample_rate) / static_cast<double>(options.n_fft);
  const auto edge = [&](Index i) { return to_hz(lowest + step * static_cast<double>(i), options.scale); };

  std::vector<kernels::MelBand> bands(options.n_mels);
  for (Index i = 0; i < options.n_mels; ++i) {
    const double low = edge(i);
    const double centre = edge(i + 1);
    const double high = edge(i + 2);
    const double gain = options.area_norm ? 2 / (high - low) : 1;
    bands[i].first_bin = static_cast<Index>(low / bin_hz) + 1;
    for (Index bin = bands[i].first_bin; bin <= options.n_fft / 2; ++bin) {
      const double hz = static_cast<double>(bin) * bin_hz;
      if (hz >= high) break;
      const double height = std::min((hz - low) / (centre - low), (high - hz) / (high - centre));
      bands[i].weights.push_back(static_cast<float>(gain * height));
    }
  }
  return bands;
}

}  // namespace soundmark
