#include "kernels/elementwise.h"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/elementwise.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as Highway requires.
#include <hwy/contrib/math/math-inl.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

/// out = operation(a, b, first channel, channels).
template <class Operation>
HWY_INLINE void combine(const Image& a, const Image& b, const Image& out, const Operation& operation) {
  for_each_row(out, [&](Index n, Index y, Index c, Index width) HWY_ATTR {
    const Cells first(a, n, y, c, width);
    const Cells second(b, n, y, c, width);
    const Cells result(out, n, y, c, width);
    for (Index x = 0, end = out.width; x < end; ++x) result.set(x, operation(first.get(x), second.get(x), c, width));
  });
}

}  // namespace

void leaky_relu(const Image& in, float slope, const Image& out) {
  combine(in, in, out, [slope](Vector x, Vector, Index, Index) HWY_ATTR { return leaky(x, all(slope)); });
}

void sigmoid(const Image& in, const Image& out) {
  combine(in, in, out, [](Vector x, Vector, Index, Index) HWY_ATTR {
    return all(1.0F) / (all(1.0F) + hn::Exp(tag, hn::Min(hn::Neg(x), all(80.0F))));
  });
}

void add(const Image& a, const Image& b, const Image& out) {
  combine(a, b, out, [](Vector x, Vector y, Index, Index) HWY_ATTR { return x + y; });
}

void multiply_images(const Image& a, const Image& b, const Image& out) {
  combine(a, b, out, [](Vector x, Vector y, Index, Index) HWY_ATTR { return x * y; });
}

void scale_and_shift(const Image& in, const float* scale, const float* shift, const Image& out) {
  combine(in, in, out, [=](Vector x, Vector, Index c, Index left) HWY_ATTR {
    return hn::MulAdd(x, load(scale + c, left), load(shift + c, left));
  });
}

float peak(std::span<const float> values) {
  // As integers, the bits of magnitudes keep their order, and infinity and NaN come last.
  const hn::RebindToSigned<Tag> bits;
  auto largest = hn::Zero(bits);
  for (Index i = 0, size = std::ssize(values); i < size; i += lanes) {
    largest = hn::Max(largest, hn::BitCast(bits, hn::Abs(load(&values[i], size - i))));
  }
  const auto infinity = hn::BitCast(bits, all(std::numeric_limits<float>::infinity()));
  return hn::ReduceMax(tag, hn::BitCast(tag, hn::Min(largest, infinity)));
}

// Short runs keep the sums in floats exact enough.
double sum_of_squares(std::span<const float> values) {
  double total = 0;
  for (Index i = 0, size = std::ssize(values); i < size;) {
    Vector sum = zero();
    for (const Index end = std::min(size, i + 16 * lanes); i < end; i += lanes) {
      const Vector value = load(&values[i], size - i);
      sum = hn::MulAdd(value, value, sum);
    }
    total += hn::ReduceSum(tag, sum);
  }
  return total;
}

void scale(std::span<const float> from, float factor, float* to) {
  for (Index i = 0, size = std::ssize(from); i < size; i += lanes) {
    store(load(&from[i], size - i) * all(factor), to + i, size - i);
  }
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace soundmark::kernels {

HWY_EXPORT(leaky_relu);
void leaky_relu(const Image& in, float slope, const Image& out) { HWY_DYNAMIC_DISPATCH(leaky_relu)(in, slope, out); }

HWY_EXPORT(sigmoid);
void sigmoid(const Image& in, const Image& out) { HWY_DYNAMIC_DISPATCH(sigmoid)(in, out); }

HWY_EXPORT(add);
void add(const Image& a, const Image& b, const Image& out) { HWY_DYNAMIC_DISPATCH(add)(a, b, out); }

HWY_EXPORT(multiply_images);
void multiply(const Image& a, const Image& b, const Image& out) { HWY_DYNAMIC_DISPATCH(multiply_images)(a, b, out); }

HWY_EXPORT(scale_and_shift);
void scale_and_shift(const Image& in, const float* scale, const float* shift, const Image& out) {
  HWY_DYNAMIC_DISPATCH(scale_and_shift)(in, scale, shift, out);
}

HWY_EXPORT(peak);
float peak(std::span<const float> values) { return HWY_DYNAMIC_DISPATCH(peak)(values); }

HWY_EXPORT(sum_of_squares);
double sum_of_squares(std::span<const float> values) { return HWY_DYNAMIC_DISPATCH(sum_of_squares)(values); }

HWY_EXPORT(scale);
void scale(std::span<const float> from, float factor, float* to) { HWY_DYNAMIC_DISPATCH(scale)(from, factor, to); }

}  // namespace soundmark::kernels
#endif
