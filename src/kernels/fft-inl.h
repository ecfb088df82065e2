// Highway compiles this header once for each target, so its guard toggles.
#if defined(SOUNDMARK_KERNELS_FFT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SOUNDMARK_KERNELS_FFT_INL_H
#undef SOUNDMARK_KERNELS_FFT_INL_H
#else
#define SOUNDMARK_KERNELS_FFT_INL_H
#endif

#include "kernels/fft_plan.h"
#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {

/// One point of as many independent signals as there are lanes, so that butterflies need no shuffles.
struct Complex {
  Vector re;
  Vector im;
};

HWY_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
HWY_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
HWY_INLINE Complex operator*(Complex a, Complex b) {
  return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.im, b.re, a.re * b.im)};
}
HWY_INLINE Complex conjugate(Complex a) { return {a.re, hn::Neg(a.im)}; }
HWY_INLINE Complex all(const float* pair) { return {all(pair[0]), all(pair[1])}; }

/// Where the points of a signal lie: `step` floats apart, each imaginary vector `imag` floats after its real one.
struct Line {
  float* data;
  Index step = 2 * lanes;
  Index imag = lanes;

  HWY_INLINE Complex get(Index i) const { return {load(data + i * step), load(data + i * step + imag)}; }
  HWY_INLINE void set(Index i, Complex value) const {
    store(value.re, data + i * step);
    store(value.im, data + i * step + imag);
  }
  HWY_INLINE Line from(Index first, Index every = 1) const { return {data + first * step, step * every, imag}; }
};

enum class Direction { forward, inverse };

/// The unscaled transform of `in`, in natural order. `in` is left alone and must not overlap `out`.
void fft(const FftPlan& plan, Direction direction, Line in, Line out, float* scratch);

/// The inverse transform of `in` times `factors`, which are pairs of floats that all lanes share.
void inverse_fft_of_product(const FftPlan& plan, Line in, const float* factors, Line out, float* scratch);

/// The transform of x + iy, given bins 0 to size / 2 of two real signals' spectra. Both have one step, and each
/// imaginary vector follows its real one.
void fft_of_pair(const FftPlan& plan, Direction direction, Line x, Line y, Line out, float* scratch);

/// Twice bin k of the real signals x and y, from bins k and -k of the transform of x + iy.
HWY_INLINE void split_pair(Complex bin, Complex mirror, Complex& x, Complex& y) {
  x = {bin.re + mirror.re, bin.im - mirror.im};
  y = {bin.im + mirror.im, mirror.re - bin.re};
}

/// The reverse of `split_pair`, without its factor of two.
HWY_INLINE void merge_pair(Complex x, Complex y, Complex& bin, Complex& mirror) {
  bin = {x.re - y.im, x.im + y.re};
  mirror = {x.re + y.im, y.re - x.im};
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
