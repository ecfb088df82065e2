#include "kernels/norm.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/norm.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

/// The usual forms of a norm are known at compile time. A `Side` of 0 stands for any pool.
template <Index Side, bool Adds>
struct Form {
  static constexpr bool adds = Adds;
  static HWY_INLINE Index pool_height(const Norm& norm) { return Side > 0 ? Side : norm.pool_height; }
  static HWY_INLINE Index pool_width(const Norm& norm) { return Side > 0 ? Side : norm.pool_width; }
  static HWY_INLINE Vector share(const Norm& norm) {
    return all(1.0F / static_cast<float>(pool_height(norm) * pool_width(norm)));
  }
};

template <class Run>
HWY_INLINE void in_its_form(const Norm& norm, const Run& run) {
  const auto with_side = [&]<Index Side>() { norm.addend.data ? run(Form<Side, true>()) : run(Form<Side, false>()); };
  if (norm.pool_height != norm.pool_width || norm.pool_width > 2) {
    with_side.template operator()<0>();
  } else {
    norm.pool_width == 1 ? with_side.template operator()<1>() : with_side.template operator()<2>();
  }
}

/// Starting a row costs as much as several cells, so short rows that follow each other in memory are joined.
void join_rows(std::initializer_list<Image*> images) {
  const Image shape = **images.begin();
  for (const Image* image : images) {
    if (image->data && (image->height != shape.height || image->width != shape.width ||
                        image->row_stride != image->width * image->column_stride))
      return;
  }
  Index joined = 1;
  while (shape.height % (2 * joined) == 0 && joined * shape.width < 48) joined *= 2;
  for (Image* image : images) {
    image->height /= joined;
    image->width *= joined;
    image->row_stride *= joined;
  }
}

/// One vector of channels of one row of x, with all that is applied to it.
template <class Kind>
struct NormRow {
  HWY_INLINE NormRow(const Norm& norm, Index n, Index y, Index c, Index width)
      : scale(load(norm.scale + c, width)),
        shift(load(norm.shift + c, width)),
        slope(all(norm.slope)),
        x(norm.x, n, y, c, width),
        addend(Kind::adds ? norm.addend : norm.x, n, y, c, width) {}

  HWY_INLINE Vector before_activation(Index i, Vector value) const {
    return hn::MulAdd(value, scale, Kind::adds ? shift + addend.get(i) : shift);
  }

  Vector scale;
  Vector shift;
  Vector slope;
  Cells x;
  Cells addend;
};

/// Calls visit(column, x, g) along a row. Cells that no pool covers have a gradient of zero.
template <class Kind, class Visit>
HWY_INLINE void for_each_gradient(const Norm& norm, const Image& gradient, Index n, Index y, Index c, Index width,
                                  const Visit& visit) {
  const NormRow<Kind> row(norm, n, y, c, width);
  const Index pool_width = Kind::pool_width(norm);
  const Index end = norm.x.width;
  Index i = 0;
  if (const Index pooled_row = y / Kind::pool_height(norm); pooled_row < gradient.height) {
    const Cells given(gradient, n, pooled_row, c, width);
    const Vector share = Kind::share(norm);
    for (Index pooled = 0, count = gradient.width; pooled < count; ++pooled) {
      const Vector own = given.get(pooled) * share;
#pragma GCC unroll 2
      for (Index j = 0; j < pool_width; ++j, ++i) {
        const Vector x = row.x.get(i);
        visit(i, x, leaky_backward(own, row.before_activation(i, x), row.slope));
      }
    }
  }
  for (; i < end; ++i) visit(i, row.x.get(i), zero());
}

template <class Kind>
HWY_FLATTEN void forward_in_form(const Norm norm, const Image out) {
  for_each_row(out, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const Cells result(out, n, y, c, width);
    const Vector share = Kind::share(norm);
    const Index pool_width = Kind::pool_width(norm);
    const Index pool_height = Kind::pool_height(norm);
#pragma GCC unroll 2
    for (Index part = 0; part < pool_height; ++part) {
      const NormRow<Kind> row(norm, n, y * pool_height + part, c, width);
      for (Index pooled = 0, i = 0, count = out.width; pooled < count; ++pooled) {
        Vector sum = part == 0 ? zero() : result.get(pooled);
#pragma GCC unroll 2
        for (Index j = 0; j < pool_width; ++j, ++i) {
          sum = hn::MulAdd(leaky(row.before_activation(i, row.x.get(i)), row.slope), share, sum);
        }
        result.set(pooled, sum);
      }
    }
  });
}

template <class Kind>
HWY_FLATTEN void gradient_sums_in_form(const Norm norm, const Image gradient, const float* centre, float* sums,
                                       float* products) {
  for_each_row(norm.x, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const Vector middle = load(centre + c, width);
    Vector sum = zero();
    Vector product = zero();
    for_each_gradient<Kind>(norm, gradient, n, y, c, width, [&](Index, Vector x, Vector g) HWY_ATTR {
      sum += g;
      product = hn::MulAdd(g, x - middle, product);
    });
    store(sum + load(sums + c, width), sums + c, width);
    store(product + load(products + c, width), products + c, width);
  });
}

template <class Kind>
HWY_FLATTEN void backward_in_form(const Norm norm, const Image gradient, const float* slopes, const float* offsets,
                                  const Image x_gradient, const Image addend_gradient) {
  for_each_row(norm.x, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const Vector scale = load(norm.scale + c, width);
    const Vector slope = load(slopes + c, width);
    const Vector offset = load(offsets + c, width);
    const Cells to_x(x_gradient, n, y, c, width);
    const Cells to_addend(Kind::adds ? addend_gradient : x_gradient, n, y, c, width);
    for_each_gradient<Kind>(norm, gradient, n, y, c, width, [&](Index i, Vector x, Vector g) HWY_ATTR {
      to_x.set(i, hn::MulAdd(g, scale, hn::MulAdd(x, slope, offset)));
      if (Kind::adds) to_addend.set(i, g);
    });
  });
}

HWY_FLATTEN void norm_moments(Image x, const float* centre, float* sums, float* squares) {
  join_rows({&x});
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

void norm_forward(Norm norm, Image out) {
  join_rows({&norm.x, &norm.addend, &out});
  in_its_form(norm, [&]<class Kind>(Kind) { forward_in_form<Kind>(norm, out); });
}

void norm_gradient_sums(Norm norm, Image gradient, const float* centre, float* sums, float* products) {
  join_rows({&norm.x, &norm.addend, &gradient});
  in_its_form(norm, [&]<class Kind>(Kind) { gradient_sums_in_form<Kind>(norm, gradient, centre, sums, products); });
}

void norm_backward(Norm norm, Image gradient, const float* slopes, const float* offsets, Image x_gradient,
                   Image addend_gradient) {
  join_rows({&norm.x, &norm.addend, &gradient, &x_gradient, &addend_gradient});
  in_its_form(norm, [&]<class Kind>(Kind) {
    backward_in_form<Kind>(norm, gradient, slopes, offsets, x_gradient, addend_gradient);
  });
}

}  // namespace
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
