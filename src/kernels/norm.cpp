#include "kernels/norm.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/norm.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

/// One vector of channels of one row of x, with all that is applied to it.
struct NormRow {
  HWY_INLINE NormRow(const Norm& norm, Index n, Index y, Index c, Index width)
      : scale(load(norm.scale + c, width)),
        shift(load(norm.shift + c, width)),
        slope(all(norm.slope)),
        x(norm.x, n, y, c, width),
        addend(norm.addend.data ? norm.addend : norm.x, n, y, c, width),
        adds(norm.addend.data != nullptr) {}

  HWY_INLINE Vector before_activation(Index i, Vector value) const {
    return hn::MulAdd(value, scale, adds ? shift + addend.get(i) : shift);
  }

  Vector scale;
  Vector shift;
  Vector slope;
  Cells x;
  Cells addend;
  bool adds;
};

HWY_INLINE Vector pool_share(const Norm& norm) {
  return all(1.0F / static_cast<float>(norm.pool_height * norm.pool_width));
}

/// Calls visit(column, x, g) along a row. Cells that no pool covers have a gradient of zero.
template <class Visit>
HWY_INLINE void for_each_gradient(const Norm& norm, const Image& gradient, Index n, Index y, Index c, Index width,
                                  const Visit& visit) {
  const NormRow row(norm, n, y, c, width);
  const Index pool_width = norm.pool_width;
  const Index end = norm.x.width;
  Index i = 0;
  if (const Index pooled_row = norm.pool_height == 1 ? y : y / norm.pool_height; pooled_row < gradient.height) {
    const Cells given(gradient, n, pooled_row, c, width);
    const Vector share = pool_share(norm);
    for (Index pooled = 0, count = gradient.width; pooled < count; ++pooled) {
      const Vector own = given.get(pooled) * share;
      for (const Index stop = i + pool_width; i < stop; ++i) {
        const Vector x = row.x.get(i);
        visit(i, x, leaky_backward(own, row.before_activation(i, x), row.slope));
      }
    }
  }
  for (; i < end; ++i) visit(i, row.x.get(i), zero());
}

}  // namespace

HWY_FLATTEN void norm_moments(const Image& x, const float* centre, float* sums, float* squares) {
  for_each_row(x, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const Cells cells(x, n, y, c, width);
    const Vector middle = load(centre + c, width);
    Vector sum = zero();
    Vector square = zero();
    for (Index i = 0, end = x.width; i < end; ++i) {
      const Vector value = cells.get(i) - middle;
      sum += value;
      square = hn::MulAdd(value, value, square);
    }
    store(sum + load(sums + c, width), sums + c, width);
    store(square + load(squares + c, width), squares + c, width);
  });
}

HWY_FLATTEN void norm_forward(const Norm& norm, const Image& out) {
  for_each_row(out, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const Cells result(out, n, y, c, width);
    const Vector share = pool_share(norm);
    const Index pool_width = norm.pool_width;
    for (Index part = 0; part < norm.pool_height; ++part) {
      const NormRow row(norm, n, y * norm.pool_height + part, c, width);
      for (Index pooled = 0, i = 0, count = out.width; pooled < count; ++pooled) {
        Vector sum = part == 0 ? zero() : result.get(pooled);
        for (const Index stop = i + pool_width; i < stop; ++i) {
          sum = hn::MulAdd(leaky(row.before_activation(i, row.x.get(i)), row.slope), share, sum);
        }
        result.set(pooled, sum);
      }
    }
  });
}

HWY_FLATTEN void norm_gradient_sums(const Norm& norm, const Image& gradient, const float* centre, float* sums,
                                    float* products) {
  for_each_row(norm.x, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const Vector middle = load(centre + c, width);
    Vector sum = zero();
    Vector product = zero();
    for_each_gradient(norm, gradient, n, y, c, width, [&](Index, Vector x, Vector g) HWY_ATTR {
      sum += g;
      product = hn::MulAdd(g, x - middle, product);
    });
    store(sum + load(sums + c, width), sums + c, width);
    store(product + load(products + c, width), products + c, width);
  });
}

HWY_FLATTEN void norm_backward(const Norm& norm, const Image& gradient, const float* slopes, const float* offsets,
                               const Image& x_gradient, const Image& addend_gradient) {
  const bool adds = norm.addend.data != nullptr;
  for_each_row(norm.x, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const Vector scale = load(norm.scale + c, width);
    const Vector slope = load(slopes + c, width);
    const Vector offset = load(offsets + c, width);
    const Cells to_x(x_gradient, n, y, c, width);
    const Cells to_addend(adds ? addend_gradient : x_gradient, n, y, c, width);
    for_each_gradient(norm, gradient, n, y, c, width, [&](Index i, Vector x, Vector g) HWY_ATTR {
      to_x.set(i, hn::MulAdd(g, scale, hn::MulAdd(x, slope, offset)));
      if (adds) to_addend.set(i, g);
    });
  });
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace soundmark::kernels {

HWY_EXPORT(norm_moments);
void norm_moments(const Image& x, const float* centre, float* sums, float* squares) {
  HWY_DYNAMIC_DISPATCH(norm_moments)(x, centre, sums, squares);
}

HWY_EXPORT(norm_forward);
void norm_forward(const Norm& norm, const Image& out) { HWY_DYNAMIC_DISPATCH(norm_forward)(norm, out); }

HWY_EXPORT(norm_gradient_sums);
void norm_gradient_sums(const Norm& norm, const Image& gradient, const float* centre, float* sums, float* products) {
  HWY_DYNAMIC_DISPATCH(norm_gradient_sums)(norm, gradient, centre, sums, products);
}

HWY_EXPORT(norm_backward);
void norm_backward(const Norm& norm, const Image& gradient, const float* slopes, const float* offsets,
                   const Image& x_gradient, const Image& addend_gradient) {
  HWY_DYNAMIC_DISPATCH(norm_backward)(norm, gradient, slopes, offsets, x_gradient, addend_gradient);
}

}  // namespace soundmark::kernels
#endif
