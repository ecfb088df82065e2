#include "kernels/windows.h"

#include <algorithm>
#include <limits>

#include "kernels/errands.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/windows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

/// The taps of a window that fall within the input, for one output position.
struct Taps {
  Taps(Slide slide, Index position, Index length)
      : origin(position * slide.stride - slide.pad),
        begin(std::max<Index>(0, -origin)),
        end(std::min(slide.size, length - origin)) {}

  Index origin;
  Index begin;
  Index end;
};

struct Depthwise {
  Image in;
  Slide rows;
  Slide columns;
  const float* weights;
  const float* bias;
  float slope;
  Image out;
};

void any_depthwise_row(const Depthwise& d, Index n, Index y, Index c) {
  const Index width = d.in.channels - c;
  const Taps rows(d.rows, y, d.in.height);
  for (Index x = 0; x < d.out.width; ++x) {
    const Taps columns(d.columns, x, d.in.width);
    Vector sum = d.bias ? load(d.bias + c, width) : zero();
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (Index j = columns.begin; j < columns.end; ++j) {
        const Vector weight = load(d.weights + (i * d.columns.size + j) * d.in.channels + c, width);
        sum = hn::MulAdd(weight, load(d.in.at(n, rows.origin + i, columns.origin + j) + c, width), sum);
      }
    }
    store(leaky(sum, all(d.slope)), d.out.at(n, y, x) + c, width);
  }
}

/// Column `x` of three rows, or zeros outside the image.
HWY_INLINE void load_column(const float* const (&rows)[3], Index x, const Image& in, Index width, Vector (&column)[3]) {
  const bool inside = x >= 0 && x < in.width;
  looking_ahead(rows[2] + x * in.column_stride);
#pragma GCC unroll 3
  for (Index i = 0; i < 3; ++i) column[i] = inside ? load(rows[i] + x * in.column_stride, width) : zero();
}

/// The weights and the window stay in registers. A row outside the image is another row with weights of zero.
template <Index Stride, bool Whole>
void depthwise_3x3_row(const Depthwise& given, Index n, Index y, Index c) {
  const float* errand = take_errand(given.out.width * lanes);  // first, since a call would spill the weights
  const Depthwise d = given;                                   // a copy, which the stores below cannot alias
  const Index width = Whole ? lanes : d.in.channels - c;
  const Taps taps(d.rows, y, d.in.height);
  const float* rows[3];
  Vector weights[3][3];
#pragma GCC unroll 3
  for (Index i = 0; i < 3; ++i) {
    const bool inside = i >= taps.begin && i < taps.end;
    rows[i] = d.in.at(n, inside ? taps.origin + i : 0, 0) + c;
#pragma GCC unroll 3
    for (Index j = 0; j < 3; ++j)
      weights[j][i] = inside ? load(d.weights + (i * 3 + j) * d.in.channels + c, width) : zero();
  }
  const Vector bias = d.bias ? load(d.bias + c, width) : zero();
  Vector window[3][3];
  load_column(rows, -d.columns.pad, d.in, width, window[Stride]);
  if constexpr (Stride == 1) load_column(rows, 1 - d.columns.pad, d.in, width, window[2]);
  float* out = d.out.at(n, y, 0) + c;
  for (Index x = 0; x < d.out.width; ++x, out += d.out.column_stride) {
    if (errand) hwy::Prefetch(errand + x * lanes);
    Vector sums[3] = {bias, zero(), zero()};  // one chain of nine would wait for itself
#pragma GCC unroll 3
    for (Index j = 0; j < 3; ++j) {
      if (j + Stride >= 3) load_column(rows, x * Stride + j - d.columns.pad, d.in, width, window[j]);
#pragma GCC unroll 3
      for (Index i = 0; i < 3; ++i) {
        if (j + Stride < 3) window[j][i] = window[j + Stride][i];
        sums[i] = hn::MulAdd(weights[j][i], window[j][i], sums[i]);
      }
    }
    store(leaky(sums[0] + sums[1] + sums[2], all(d.slope)), looking_ahead(out), width);
  }
}

template <bool Whole>
void depthwise_row(const Depthwise& d, Index n, Index y, Index c) {
  if (d.rows.size != 3 || d.columns.size != 3 || d.columns.stride > 2) {
    any_depthwise_row(d, n, y, c);
  } else if (d.columns.stride == 1) {
    depthwise_3x3_row<1, Whole>(d, n, y, c);
  } else {
    depthwise_3x3_row<2, Whole>(d, n, y, c);
  }
}

}  // namespace

void depthwise(const Image& in, Slide rows, Slide columns, const float* weights, const float* bias, float slope,
               const Image& out) {
  const Depthwise d{in, rows, columns, weights, bias, slope, out};
  for (Index n = 0; n < in.count; ++n) {
    for (Index y = 0; y < out.height; ++y) {
      for (Index c = 0; c < in.channels; c += lanes) {
        c + lanes <= in.channels ? depthwise_row<true>(d, n, y, c) : depthwise_row<false>(d, n, y, c);
      }
    }
  }
}

void pool(const Image& in, Slide rows, Slide columns, bool average, const Image& out) {
  const Vector share = all(1.0F / static_cast<float>(rows.size * columns.size));
  for (Index n = 0; n < in.count; ++n) {
    for (Index y = 0; y < out.height; ++y) {
      const Taps down(rows, y, in.height);
      for (Index x = 0; x < out.width; ++x) {
        const Taps across(columns, x, in.width);
        for (Index c = 0; c < in.channels; c += lanes) {
          Vector result = average ? zero() : all(std::numeric_limits<float>::lowest());
          for (Index i = down.begin; i < down.end; ++i) {
            for (Index j = across.begin; j < across.end; ++j) {
              const Vector value = load(in.at(n, down.origin + i, across.origin + j) + c, in.channels - c);
              result = average ? result + value : hn::Max(result, value);
            }
          }
          store(average ? result * share : result, out.at(n, y, x) + c, in.channels - c);
        }
      }
    }
  }
}

void centre_rows(const Image& in, const Image& out) {
  const Vector share = all(1.0F / static_cast<float>(in.width));
  for_each_row(in, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const Cells from(in, n, y, c, width);
    const Cells to(out, n, y, c, width);
    Vector sum = zero();
    for (Index x = 0, end = in.width; x < end; ++x) sum += from.get(x);
    for (Index x = 0, end = in.width; x < end; ++x) to.set(x, hn::NegMulAdd(sum, share, from.get(x)));
  });
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace soundmark::kernels {

HWY_EXPORT(depthwise);
void depthwise(const Image& in, Slide rows, Slide columns, const float* weights, const float* bias, float slope,
               const Image& out) {
  HWY_DYNAMIC_DISPATCH(depthwise)(in, rows, columns, weights, bias, slope, out);
}

HWY_EXPORT(pool);
void pool(const Image& in, Slide rows, Slide columns, bool average, const Image& out) {
  HWY_DYNAMIC_DISPATCH(pool)(in, rows, columns, average, out);
}

HWY_EXPORT(centre_rows);
void centre_rows(const Image& in, const Image& out) { HWY_DYNAMIC_DISPATCH(centre_rows)(in, out); }

}  // namespace soundmark::kernels
#endif
