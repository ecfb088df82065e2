// A mixed-radix FFT with one signal in each lane. A level is one pass over memory; a butterfly of up to 16 points is
// composed at compile time and stays in registers.

#include <array>
#include <numbers>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fft.cpp"
#include <hwy/foreach_target.h>

#include "kernels/fft-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

/// exp(-2 pi i k / N) at [2k] and [2k + 1], by the power series, as std::cos is not constexpr.
template <Index N>
constexpr std::array<float, 2 * N> roots = [] {
  std::array<float, 2 * N> table{};
  for (Index k = 0; k < N; ++k) {
    double sum[4] = {};
    double term = 1;
    for (int power = 0; power < 48; ++power) {
      sum[power % 4] += term;
      term *= -2 * std::numbers::pi * static_cast<double>(k) / N / (power + 1);
    }
    table[2 * k] = static_cast<float>(sum[0] - sum[2]);
    table[2 * k + 1] = static_cast<float>(sum[1] - sum[3]);
  }
  return table;
}();

template <Index N>
HWY_INLINE void butterfly(Complex (&x)[N]);

/// Points j and N - j share their cosines and sines, which halves the multiplications.
template <Index N>
HWY_INLINE void odd_prime_butterfly(Complex (&x)[N]) {
  Complex sums[N];
  Complex differences[N];
  const Complex first = x[0];
#pragma GCC unroll 4
  for (Index j = 1; j <= N / 2; ++j) {
    sums[j] = x[j] + x[N - j];
    differences[j] = x[j] - x[N - j];
    x[0] = x[0] + sums[j];
  }
#pragma GCC unroll 4
  for (Index k = 1; k <= N / 2; ++k) {
    Complex even = first;
    Complex odd = {zero(), zero()};
#pragma GCC unroll 4
    for (Index j = 1; j <= N / 2; ++j) {
      const Complex root = all(&roots<N>[2 * (j * k % N)]);
      even = {hn::MulAdd(root.re, sums[j].re, even.re), hn::MulAdd(root.re, sums[j].im, even.im)};
      odd = {hn::MulAdd(root.im, differences[j].re, odd.re), hn::MulAdd(root.im, differences[j].im, odd.im)};
    }
    x[k] = {even.re - odd.im, even.im + odd.re};
    x[N - k] = {even.re + odd.im, even.im - odd.re};
  }
}

/// B transforms of A points, then A of B points. Coprime factors need no twiddles between them (Good and Thomas).
template <Index A, Index B>
HWY_INLINE void composite_butterfly(Complex (&x)[A * B]) {
  constexpr Index n = A * B;
  constexpr bool coprime = std::gcd(A, B) == 1;
  Complex rows[A][B];
#pragma GCC unroll 8
  for (Index b = 0; b < B; ++b) {
    Complex column[A];
#pragma GCC unroll 8
    for (Index a = 0; a < A; ++a) column[a] = x[coprime ? (B * a + A * b) % n : B * a + b];
    butterfly(column);
#pragma GCC unroll 8
    for (Index a = 0; a < A; ++a) {
      if (coprime || a * b == 0) {
        rows[a][b] = column[a];
      } else if (4 * a * b == n) {
        rows[a][b] = {column[a].im, hn::Neg(column[a].re)};
      } else {
        rows[a][b] = column[a] * all(&roots<n>[2 * a * b]);
      }
    }
  }
#pragma GCC unroll 8
  for (Index a = 0; a < A; ++a) butterfly(rows[a]);
#pragma GCC unroll 16
  for (Index k = 0; k < n; ++k) x[k] = rows[k % A][coprime ? k % B : k / A];
}

template <Index N>
HWY_INLINE void butterfly(Complex (&x)[N]) {
  if constexpr (N == 2) {
    const Complex sum = x[0] + x[1];
    x[1] = x[0] - x[1];
    x[0] = sum;
  } else if constexpr (N == 3 || N == 5 || N == 7) {
    odd_prime_butterfly(x);
  } else {
    constexpr Index factor = N % 4 == 0 && N > 4 ? 4 : 2 + N % 2;
    composite_butterfly<factor, N / factor>(x);
  }
}

/// `count` butterflies. The legs of the first are `in` and `out`; each next one's lie `in_next` and `out_next` further.
struct Pass {
  Line in;
  Index in_next;
  Line out;
  Index out_next;
  Index count;
};

template <Index N, bool Twiddled>
HWY_NOINLINE void run_pass(const Pass& pass, const float* twiddles) {
  Line in = pass.in;
  Line out = pass.out;
  for (Index i = 0, count = pass.count; i < count; ++i, in.data += pass.in_next, out.data += pass.out_next) {
    Complex x[N];
#pragma GCC unroll 16
    for (Index j = 0; j < N; ++j) x[j] = Twiddled && j > 0 ? in.get(j) * all(twiddles + 2 * (i * N + j)) : in.get(j);
    butterfly(x);
#pragma GCC unroll 16
    for (Index j = 0; j < N; ++j) out.set(j, x[j]);
  }
}

void run_plain_dfts(const FftPlan::Level& level, Pass pass) {
  for (Index i = 0; i < pass.count; ++i, pass.in.data += pass.in_next, pass.out.data += pass.out_next) {
    for (Index k = 0; k < level.radix; ++k) {
      Complex sum = {zero(), zero()};
      for (Index j = 0; j < level.radix; ++j)
        sum = sum + pass.in.get(j) * all(&level.twiddles[2 * (j * k % level.radix)]);
      pass.out.set(k, sum);
    }
  }
}

template <bool Twiddled>
void run_level(const FftPlan::Level& level, const Pass& pass) {
  const float* twiddles = level.twiddles.data();
  switch (level.radix) {
    case 2: run_pass<2, Twiddled>(pass, twiddles); break;
    case 3: run_pass<3, Twiddled>(pass, twiddles); break;
    case 4: run_pass<4, Twiddled>(pass, twiddles); break;
    case 5: run_pass<5, Twiddled>(pass, twiddles); break;
    case 6: run_pass<6, Twiddled>(pass, twiddles); break;
    case 7: run_pass<7, Twiddled>(pass, twiddles); break;
    case 8: run_pass<8, Twiddled>(pass, twiddles); break;
    case 9: run_pass<9, Twiddled>(pass, twiddles); break;
    case 10: run_pass<10, Twiddled>(pass, twiddles); break;
    case 12: run_pass<12, Twiddled>(pass, twiddles); break;
    case 16: run_pass<16, Twiddled>(pass, twiddles); break;
    default: run_plain_dfts(level, pass);  // only ever the last level
  }
}

/// Decimation in time, depth first, so that the parts are worked on while they are in the nearest cache.
void transform(const FftPlan::Level* level, const Line& in, const Line& out, float* scratch) {
  if (level->part == 1) {
    run_level<false>(*level, {in, 0, out, 0, 1});
    return;
  }
  // One spare point after each part keeps the legs of a butterfly out of one cache set.
  const Line parts{scratch};
  const Index pitch = level->part + 1;
  if (level[1].part == 1) {
    run_level<false>(level[1], {in.from(0, level->radix), in.step, parts, pitch * parts.step, level->radix});
  } else {
    for (Index j = 0; j < level->radix; ++j) {
      transform(level + 1, in.from(j, level->radix), parts.from(j * pitch), parts.from(level->radix * pitch).data);
    }
  }
  run_level<true>(*level, {parts.from(0, pitch), parts.step, out.from(0, level->part), out.step, level->part});
}

/// With real and imaginary parts exchanged on both sides, a forward transform is an inverse one.
Line exchanged(Line line) { return {line.data + line.imag, line.step, -line.imag}; }

}  // namespace

void fft(const FftPlan& plan, Direction direction, Line in, Line out, float* scratch) {
  const bool inverse = direction == Direction::inverse;
  transform(plan.levels.data(), inverse ? exchanged(in) : in, inverse ? exchanged(out) : out, scratch);
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
