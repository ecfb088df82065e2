// A mixed-radix FFT with one signal in each lane. A level is one pass over memory; a butterfly of up to 16 points is
// composed at compile time and stays in registers.

#include <array>
#include <numbers>
#include <numeric>
#include <utility>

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

/// `count` butterflies. The results of the first go to `out`, and each next one's `out_next` floats further.
template <class Source>
struct Pass {
  Source in;
  Line out;
  Index out_next;
  Index count;
};

/// Where the legs of a pass come from: leg j of butterfly i is get(j) after i calls of advance().
struct Stored {
  HWY_INLINE Complex get(Index j) const { return line.get(j); }
  HWY_INLINE void advance() { line.data += next; }

  Line line;
  Index next;
};

template <Index N>
struct Twiddled {
  HWY_INLINE Complex get(Index j) const { return j > 0 ? parts.get(j) * all(twiddles + 2 * j) : parts.get(j); }
  HWY_INLINE void advance() {
    parts.advance();
    twiddles += 2 * N;
  }

  Stored parts;
  const float* twiddles;
};

/// Every `step`th point of a signal that is worked out as it is read.
template <class Signal>
struct Computed {
  HWY_INLINE Complex get(Index j) const { return signal.get(first + j * step); }
  HWY_INLINE void advance() { first += next; }

  Signal signal;
  Index first;
  Index step;
  Index next;
};

template <Index N, class Source>
HWY_NOINLINE void run_pass(const Pass<Source>& pass) {
  Source in = pass.in;
  Line out = pass.out;
  for (Index i = 0, count = pass.count; i < count; ++i, in.advance(), out.data += pass.out_next) {
    Complex x[N];
#pragma GCC unroll 16
    for (Index j = 0; j < N; ++j) x[j] = in.get(j);
    butterfly(x);
#pragma GCC unroll 16
    for (Index j = 0; j < N; ++j) out.set(j, x[j]);
  }
}

template <class Source>
void run_plain_dfts(const FftPlan::Level& level, Pass<Source> pass) {
  for (Index i = 0; i < pass.count; ++i, pass.in.advance(), pass.out.data += pass.out_next) {
    for (Index k = 0; k < level.radix; ++k) {
      Complex sum = {zero(), zero()};
      for (Index j = 0; j < level.radix; ++j)
        sum = sum + pass.in.get(j) * all(&level.twiddles[2 * (j * k % level.radix)]);
      pass.out.set(k, sum);
    }
  }
}

/// Calls `run` with the radix as a constant. Returns false if there is no butterfly of that size.
template <class Run>
HWY_INLINE bool with_radix(Index radix, const Run& run) {
  const auto run_if = [&]<Index... N>(std::integer_sequence<Index, N...>) {
    return ((radix == N && (run(std::integral_constant<Index, N>()), true)) || ...);
  };
  return run_if(std::integer_sequence<Index, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16>());
}

/// The last level, which reads the signal.
template <class Source>
void run_leaves(const FftPlan::Level& level, const Pass<Source>& pass) {
  if (!with_radix(level.radix, [&](auto n) { run_pass<n>(pass); })) run_plain_dfts(level, pass);
}

/// Points `first`, `first` + `step` and so on of a signal, for butterflies that start `next` points apart.
HWY_INLINE Stored legs(const Line& signal, Index first, Index step, Index next) {
  return {signal.from(first, step), next * signal.step};
}

template <class Signal>
HWY_INLINE Computed<Signal> legs(const Signal& signal, Index first, Index step, Index next) {
  return {signal, first, step, next};
}

/// Decimation in time, depth first, so that the parts are worked on while they are in the nearest cache. It transforms
/// every `step`th point of `in`, from `first` on.
template <class Signal>
void transform(const FftPlan::Level* level, const Signal& in, Index first, Index step, const Line& out,
               float* scratch) {
  using Leaves = Pass<decltype(legs(in, 0, 0, 0))>;
  if (level->part == 1) {
    run_leaves(*level, Leaves{legs(in, first, step, 0), out, 0, 1});
    return;
  }
  // One spare point after each part keeps the legs of a butterfly out of one cache set.
  const Line parts{scratch};
  const Index pitch = level->part + 1;
  if (level[1].part == 1) {
    run_leaves(level[1], Leaves{legs(in, first, step * level->radix, step), parts, pitch * parts.step, level->radix});
  } else {
    for (Index j = 0; j < level->radix; ++j) {
      transform(level + 1, in, first + j * step, step * level->radix, parts.from(j * pitch),
                parts.from(level->radix * pitch).data);
    }
  }
  with_radix(level->radix, [&](auto n) {
    run_pass<n>(Pass<Twiddled<n>>{
        {legs(parts, 0, pitch, 1), level->twiddles.data()}, out.from(0, level->part), out.step, level->part});
  });
}

/// With its parts exchanged, a product is that of the exchanged point and the conjugate factor.
struct ExchangedProduct {
  HWY_INLINE Complex get(Index i) const { return points.get(i) * conjugate(all(factors + 2 * i)); }

  Line points;
  const float* factors;
};

/// The spectrum of x + iy, from the lower halves of those of the real signals. With the opposite signs it runs
/// backwards, which makes a forward transform an inverse one.
struct MergedPair {
  HWY_INLINE Complex get(Index i) const {
    const bool mirrored = 2 * i > size;
    const Vector sign = all(signs[mirrored ? 1 : 0]);
    const Complex a = Line{x.data, x.step}.get(mirrored ? size - i : i);
    const Complex b = Line{x.data + y_offset, x.step}.get(mirrored ? size - i : i);
    return {hn::NegMulAdd(sign, b.im, a.re), hn::MulAdd(sign, a.im, b.re)};
  }

  Line x;
  Index y_offset;
  Index size;
  const float* signs;  ///< For the lower half, and for the upper.
};

/// With real and imaginary parts exchanged on both sides, a forward transform is an inverse one.
Line exchanged(Line line) { return {line.data + line.imag, line.step, -line.imag}; }

}  // namespace

void fft(const FftPlan& plan, Direction direction, Line in, Line out, float* scratch) {
  const bool inverse = direction == Direction::inverse;
  transform(plan.levels.data(), inverse ? exchanged(in) : in, 0, 1, inverse ? exchanged(out) : out, scratch);
}

void inverse_fft_of_product(const FftPlan& plan, Line in, const float* factors, Line out, float* scratch) {
  transform(plan.levels.data(), ExchangedProduct{exchanged(in), factors}, 0, 1, exchanged(out), scratch);
}

void fft_of_pair(const FftPlan& plan, Direction direction, Line x, Line y, Line out, float* scratch) {
  static constexpr float signs[] = {1, -1, 1};
  const MergedPair pair{x, y.data - x.data, plan.size, signs + (direction == Direction::inverse ? 1 : 0)};
  transform(plan.levels.data(), pair, 0, 1, out, scratch);
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
