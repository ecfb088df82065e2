#pragma once

#include <span>
#include <vector>

#include "kernels/fft_plan.h"

namespace soundmark::kernels {

/// The tables of a short-time Fourier transform. Frame t covers samples [t * hop, t * hop + n_fft).
struct StftPlan {
  /// `frame_window` has n_fft weights, an even number.
  StftPlan(std::vector<float> frame_window, Index frame_hop);

  Index n_fft() const { return std::ssize(window); }
  /// Those past n_fft / 2 are zeros, which keep spectra aligned with the cache's lines.
  Index bins() const { return round_up(n_fft() / 2 + 1, 16); }

  /// The floats for the signals, or the spectra, of one vector of frames.
  Index group_size() const;

  /// The floats of scratch that each function below needs.
  Index scratch_size() const;

  std::vector<float> window;
  Index hop;
  FftPlan half;  ///< A real frame is transformed as half as many complex points.
  std::vector<float> roots;
};

/// One triangular mel band: the weights of its run of FFT bins.
struct MelBand {
  Index first_bin = 0;
  std::vector<float> weights;
};

/// A band's power p becomes factor * ln(max(p + offset, floor)).
struct Logarithm {
  float offset = 0;
  float floor = 0;
  float factor = 1;
};

/// Writes [frames][bands].
void log_mel(const StftPlan& plan, std::span<const MelBand> bands, Logarithm logarithm, const float* samples,
             Index frames, float* out, float* scratch);

/// Writes [frames][real, imaginary][bins].
void stft(const StftPlan& plan, const float* samples, Index frames, float* spectra, float* scratch);

/// Adds each frame's inverse transform, times the window, to `samples`.
void overlap_add(const StftPlan& plan, const float* spectra, Index frames, float* samples, float* scratch);

/// One frame of a phase vocoder; all arguments are [real, imaginary][bins]. `out` gets the magnitude that lies `share`
/// of the way from `before` to `after`, at the angle of `phase`, which then turns as far as `before` does to `after`.
void vocoder_frame(const float* before, const float* after, float share, Index bins, float* phase, float* out);

/// Multiplies `spectrum` by `filter`, both [real, imaginary][bins].
void filter_frame(const float* filter, Index bins, float* spectrum);

}  // namespace soundmark::kernels
