#pragma once

#include <vector>

#include "kernels/stft.h"

namespace soundmark {

enum class Taper { hann, hamming };

/// A periodic window of `length` weights in the middle of `n_fft` zeros.
std::vector<float> frame_window(Taper taper, Index length, Index n_fft);

enum class MelScale { slaney, htk };

struct MelOptions {
  Index sample_rate = 0;
  Index n_fft = 0;
  Index n_mels = 0;
  double fmin_hz = 0;
  double fmax_hz = 0;
  MelScale scale = MelScale::slaney;
  bool area_norm = true;  ///< Each triangle has an area of 1, rather than a peak of 1.
};

/// The bands of `options`, lowest first. One that falls between two bins has no weights.
std::vector<kernels::MelBand> mel_bands(const MelOptions& options);

}  // namespace soundmark
