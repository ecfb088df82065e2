// Frames lie in the lanes: a group of frames is transposed on the way in, and its results on the way out.

#include "kernels/stft.h"

#include <algorithm>

#include "base/buffer.h"
#include "kernels/layout.h"
#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stft.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as Highway requires.
#include <hwy/contrib/math/math-inl.h>

#include "kernels/fft-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

/// The scratch memory for one group of frames.
struct Group {
  Group(const StftPlan& plan, float* memory)
      : signal(memory), spectrum(signal + plan.group_size()), fft_scratch(spectrum + plan.group_size()) {}

  float* signal;
  float* spectrum;
  float* fft_scratch;
};

/// Windows `count` frames and transforms their even and odd samples as real and imaginary parts.
void transform_frames(const StftPlan& plan, const float* samples, Index count, const Group& group) {
  const Index n_fft = plan.n_fft();
  for (Index i = 0; i < n_fft; i += lanes) {
    const Vector window = load(&plan.window[i], n_fft - i);
    Vector block[lanes];
#pragma GCC unroll 16
    for (Index lane = 0; lane < lanes; ++lane) {
      block[lane] = window * load(samples + std::min(lane, count - 1) * plan.hop + i, n_fft - i);
    }
    transpose_block(block);
#pragma GCC unroll 16
    for (Index j = 0; j < lanes; ++j) store(block[j], group.signal + (i + j) * lanes);
  }
  fft(plan.half, Direction::forward, {group.signal}, {group.spectrum}, group.fft_scratch);
}

/// Twice bin k of the real frames, and twice the conjugate of bin n_fft / 2 - k.
HWY_INLINE void real_bins(const StftPlan& plan, Line halves, Index k, Complex& low, Complex& high) {
  Complex even;
  Complex odd;
  split_pair(halves.get(k), halves.get(k == 0 ? 0 : plan.half.size - k), even, odd);
  odd = odd * all(&plan.roots[2 * k]);
  low = even + odd;
  high = even - odd;
}

HWY_INLINE Vector power(Complex z) { return hn::MulAdd(z.re, z.re, z.im * z.im); }

HWY_INLINE Vector band_power(const MelBand& band, const float* powers) {
  const float* bins = powers + band.first_bin * lanes;
  const Index count = std::ssize(band.weights);
  Vector sums[4] = {zero(), zero(), zero(), zero()};
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
#pragma GCC unroll 4
    for (Index j = 0; j < 4; ++j) sums[j] = hn::MulAdd(all(band.weights[i + j]), load(bins + (i + j) * lanes), sums[j]);
  }
  for (; i < count; ++i) sums[0] = hn::MulAdd(all(band.weights[i]), load(bins + i * lanes), sums[0]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

HWY_INLINE Complex load_bins(const float* frame, Index bins, Index k) {
  return {load(frame + k), load(frame + bins + k)};
}

HWY_INLINE void store_bins(Complex value, float* frame, Index bins, Index k) {
  store(value.re, frame + k);
  store(value.im, frame + bins + k);
}

struct Polar {
  Vector size;
  Complex angle;  ///< Of magnitude one. Zero, which has no angle, gives 1.
};

/// An estimate and a step of Newton's method spare a root and a division.
HWY_INLINE Polar polar(Complex z) {
  const Vector square = power(z);
  const auto usable = square > all(1e-30F);
  const Vector rough = hn::ApproximateReciprocalSqrt(square);
  const Vector scale = hn::IfThenElseZero(usable, rough * hn::NegMulAdd(square * rough, rough * all(0.5F), all(1.5F)));
  return {square * scale, {hn::IfThenElse(usable, z.re * scale, all(1.0F)), z.im * scale}};
}

}  // namespace

void log_mel(const StftPlan& plan, std::span<const MelBand> bands, Logarithm logarithm, const float* samples,
             Index frames, float* out, float* scratch) {
  const Group group(plan, scratch);
  const Index half = plan.half.size;
  const Index band_count = std::ssize(bands);
  float* powers = group.signal;
  for (Index first = 0; first < frames; first += lanes) {
    const Index count = std::min(lanes, frames - first);
    transform_frames(plan, samples + first * plan.hop, count, group);
    for (Index k = 0; k <= half / 2; ++k) {
      Complex low;
      Complex high;
      real_bins(plan, {group.spectrum}, k, low, high);
      store(power(low), powers + k * lanes);
      store(power(high), powers + (half - k) * lanes);
    }
    for (Index band = 0; band < band_count; band += lanes) {
      Vector block[lanes];
      for (Index j = 0; j < lanes; ++j) {
        const Vector sum = band + j < band_count ? band_power(bands[band + j], powers) : zero();
        const Vector limited = hn::Max(hn::MulAdd(sum, all(0.25F), all(logarithm.offset)), all(logarithm.floor));
        block[j] = all(logarithm.factor) * hn::Log(tag, limited);
      }
      transpose_block(block);
      for (Index j = 0; j < count; ++j) store(block[j], out + (first + j) * band_count + band, band_count - band);
    }
  }
}

void stft(const StftPlan& plan, const float* samples, Index frames, float* spectra, float* scratch) {
  const Group group(plan, scratch);
  const Index bins = plan.bins();
  const Line result{group.signal, lanes, bins * lanes};
  for (Index first = 0; first < frames; first += lanes) {
    const Index count = std::min(lanes, frames - first);
    transform_frames(plan, samples + first * plan.hop, count, group);
    for (Index k = 0; k <= plan.half.size / 2; ++k) {
      Complex low;
      Complex high;
      real_bins(plan, {group.spectrum}, k, low, high);
      result.set(k, {low.re * all(0.5F), low.im * all(0.5F)});
      result.set(plan.half.size - k, {high.re * all(0.5F), high.im * all(-0.5F)});
    }
    for (Index k = plan.half.size + 1; k < bins; ++k) result.set(k, {zero(), zero()});
    kernels::transpose(result.data, lanes, 2 * bins, count, spectra + first * 2 * bins, 2 * bins);
  }
}

void overlap_add(const StftPlan& plan, const float* spectra, Index frames, float* samples, float* scratch) {
  const Group group(plan, scratch);
  const Index n_fft = plan.n_fft();
  const Index bins = plan.bins();
  const Line given{group.signal, lanes, bins * lanes};
  const Line halves{group.spectrum};
  for (Index first = 0; first < frames; first += lanes) {
    const Index count = std::min(lanes, frames - first);
    if (count < lanes) std::fill_n(given.data, 2 * bins * lanes, 0.0F);
    kernels::transpose(spectra + first * 2 * bins, 2 * bins, count, 2 * bins, given.data, lanes);
    for (Index k = 0; k <= plan.half.size / 2; ++k) {
      const Complex low = given.get(k);
      const Complex high = conjugate(given.get(plan.half.size - k));
      Complex bin;
      Complex mirror;
      merge_pair(low + high, (low - high) * conjugate(all(&plan.roots[2 * k])), bin, mirror);
      halves.set(plan.half.size - k, mirror);
      halves.set(k, bin);
    }
    fft(plan.half, Direction::inverse, halves, {group.signal}, group.fft_scratch);
    const Index pitch = n_fft + 16;  // a power of two would put all frames into one cache set
    kernels::transpose(group.signal, lanes, n_fft, count, group.spectrum, pitch);
    const Vector scale = all(1.0F / static_cast<float>(n_fft));
    for (Index frame = 0; frame < count; ++frame) {
      float* sum = samples + (first + frame) * plan.hop;
      for (Index i = 0; i < n_fft; i += lanes) {
        const Vector value = load(group.spectrum + frame * pitch + i, n_fft - i) * load(&plan.window[i], n_fft - i);
        store(hn::MulAdd(value, scale, load(sum + i, n_fft - i)), sum + i, n_fft - i);
      }
    }
  }
}

void vocoder_frame(const float* before, const float* after, float share, Index bins, float* phase, float* out) {
  for (Index k = 0; k < bins; k += lanes) {
    const Polar a = polar(load_bins(before, bins, k));
    const Polar b = polar(load_bins(after, bins, k));
    const Complex angle = polar(load_bins(phase, bins, k)).angle;
    const Vector size = hn::MulAdd(all(share), b.size - a.size, a.size);
    store_bins({angle.re * size, angle.im * size}, out, bins, k);
    store_bins(angle * b.angle * conjugate(a.angle), phase, bins, k);
  }
}

void filter_frame(const float* filter, Index bins, float* spectrum) {
  for (Index k = 0; k < bins; k += lanes) {
    store_bins(load_bins(spectrum, bins, k) * load_bins(filter, bins, k), spectrum, bins, k);
  }
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace soundmark::kernels {

StftPlan::StftPlan(std::vector<float> frame_window, Index frame_hop)
    : window(std::move(frame_window)),
      hop(frame_hop),
      half(n_fft() / 2),
      roots(roots_of_unity(n_fft(), n_fft() / 4 + 1)) {}

Index StftPlan::group_size() const { return (n_fft() + 32) * simd_lanes(); }

Index StftPlan::scratch_size() const { return 2 * group_size() + half.scratch_size(); }

HWY_EXPORT(log_mel);
void log_mel(const StftPlan& plan, std::span<const MelBand> bands, Logarithm logarithm, const float* samples,
             Index frames, float* out, float* scratch) {
  HWY_DYNAMIC_DISPATCH(log_mel)(plan, bands, logarithm, samples, frames, out, scratch);
}

HWY_EXPORT(stft);
void stft(const StftPlan& plan, const float* samples, Index frames, float* spectra, float* scratch) {
  HWY_DYNAMIC_DISPATCH(stft)(plan, samples, frames, spectra, scratch);
}

HWY_EXPORT(overlap_add);
void overlap_add(const StftPlan& plan, const float* spectra, Index frames, float* samples, float* scratch) {
  HWY_DYNAMIC_DISPATCH(overlap_add)(plan, spectra, frames, samples, scratch);
}

HWY_EXPORT(vocoder_frame);
void vocoder_frame(const float* before, const float* after, float share, Index bins, float* phase, float* out) {
  HWY_DYNAMIC_DISPATCH(vocoder_frame)(before, after, share, bins, phase, out);
}

HWY_EXPORT(filter_frame);
void filter_frame(const float* filter, Index bins, float* spectrum) {
  HWY_DYNAMIC_DISPATCH(filter_frame)(filter, bins, spectrum);
}

}  // namespace soundmark::kernels
#endif
