#include "kernels/gradients.h"

#include <algorithm>

#include "kernels/errands.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gradients.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

/// Adds one row of the output's gradient, against the input rows under it, to the sums of all nine taps.
HWY_INLINE void add_depthwise_row(const Image& in, Index top, Slide columns, const Image& row, const float* errand,
                                  Vector (&sums)[3][3]) {
  const Index width = row.channels;
  for (Index x = 0; x < row.width; ++x) {
    if (errand) hwy::Prefetch(errand + x * lanes);
    const Vector gradient = load(looking_ahead(row.at(0, 0, x)), width);
    const Index left = x * columns.stride - columns.pad;
    looking_ahead(in.at(0, top + 2, left));
    const bool interior = top >= 0 && top + 3 <= in.height && left >= 0 && left + 3 <= in.width && width == lanes;
#pragma GCC unroll 9
    for (Index tap = 0; tap < 9 && interior; ++tap) {
      sums[tap / 3][tap % 3] =
          hn::MulAdd(gradient, load(in.at(0, top + tap / 3, left + tap % 3)), sums[tap / 3][tap % 3]);
    }
#pragma GCC unroll 9
    for (Index tap = 0; tap < 9 && !interior; ++tap) {
      const Index i = top + tap / 3;
      const Index j = left + tap % 3;
      if (i < 0 || i >= in.height || j < 0 || j >= in.width) continue;
      sums[tap / 3][tap % 3] = hn::MulAdd(gradient, load(in.at(0, i, j), width), sums[tap / 3][tap % 3]);
    }
  }
}

}  // namespace

HWY_FLATTEN void leaky_gradient(const Image& gradient, const Image& activated, float slope, const Image& out,
                                float* sums) {
  for_each_row(out, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const Cells given(gradient, n, y, c, width);
    const Cells result(activated, n, y, c, width);
    const Cells passed(out, n, y, c, width);
    Vector sum = load(sums + c, width);
    for (Index x = 0, end = out.width; x < end; ++x) {
      const Vector value = leaky_backward(given.get(x), result.get(x), all(slope));
      passed.set(x, value);
      sum += value;
    }
    store(sum, sums + c, width);
  });
}

HWY_FLATTEN void unpool(const Image& pooled, const float* winners, Index pool_height, Index pool_width,
                        const Image& out) {
  Image places = pooled;
  places.data = const_cast<float*>(winners);
  for_each_row(out, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const Cells spread(out, n, y, c, width);
    const Index end = out.width;
    Index x = 0;
    if (const Index row = y / pool_height; row < pooled.height) {
      const Cells given(pooled, n, row, c, width);
      const Cells winner(winners ? places : pooled, n, row, c, width);
      const Vector first = all(static_cast<float>(y % pool_height * pool_width));
      for (Index i = 0, count = pooled.width; i < count; ++i) {
        const Vector value = given.get(i);
        Vector distance = (winners ? winner.get(i) : zero()) - first;
        for (const Index stop = std::min(x + pool_width, end); x < stop; ++x, distance -= all(1.0F)) {
          spread.set(x, hn::IfThenElseZero(distance == zero(), value));
        }
      }
    }
    for (; x < end; ++x) spread.set(x, zero());
  });
}

HWY_FLATTEN void depthwise_weight_gradient(const Image& in, Slide rows, Slide columns, const Image& gradient,
                                           float* sums) {
  for_each_row(gradient, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const float* errand = take_errand(gradient.width * lanes);  // first, since a call would spill the sums
    Vector taps[3][3];
#pragma GCC unroll 9
    for (Index tap = 0; tap < 9; ++tap) taps[tap / 3][tap % 3] = load(sums + tap * in.channels + c, width);
    add_depthwise_row(in.samples(n, 1).channel_range(c, width), y * rows.stride - rows.pad, columns,
                      gradient.samples(n, 1).rows(y, 1).channel_range(c, width), errand, taps);
#pragma GCC unroll 9
    for (Index tap = 0; tap < 9; ++tap) store(taps[tap / 3][tap % 3], sums + tap * in.channels + c, width);
  });
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace soundmark::kernels {

HWY_EXPORT(leaky_gradient);
void leaky_gradient(const Image& gradient, const Image& activated, float slope, const Image& out, float* sums) {
  HWY_DYNAMIC_DISPATCH(leaky_gradient)(gradient, activated, slope, out, sums);
}

HWY_EXPORT(unpool);
void unpool(const Image& pooled, const float* winners, Index pool_height, Index pool_width, const Image& out) {
  HWY_DYNAMIC_DISPATCH(unpool)(pooled, winners, pool_height, pool_width, out);
}

HWY_EXPORT(depthwise_weight_gradient);
void depthwise_weight_gradient(const Image& in, Slide rows, Slide columns, const Image& gradient, float* sums) {
  HWY_DYNAMIC_DISPATCH(depthwise_weight_gradient)(in, rows, columns, gradient, sums);
}

}  // namespace soundmark::kernels
#endif
