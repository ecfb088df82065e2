// Highway compiles this header once for each target, so its guard toggles.
#if defined(SOUNDMARK_KERNELS_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SOUNDMARK_KERNELS_SIMD_INL_H
#undef SOUNDMARK_KERNELS_SIMD_INL_H
#else
#define SOUNDMARK_KERNELS_SIMD_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "kernels/image.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr Index lanes = hn::MaxLanes(tag);
constexpr bool many_registers = HWY_ARCH_X86 == 0 || HWY_TARGET <= HWY_AVX3;

HWY_INLINE Vector zero() { return hn::Zero(tag); }
HWY_INLINE Vector all(float value) { return hn::Set(tag, value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(tag, from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, tag, to); }

/// These touch the first `count` floats only, or a whole vector if there are that many. Other lanes load as zero.
HWY_INLINE Vector load(const float* from, Index count) {
  return HWY_LIKELY(count >= lanes) ? load(from) : hn::LoadN(tag, from, count);
}
HWY_INLINE void store(Vector value, float* to, Index count) {
  if (HWY_LIKELY(count >= lanes)) {
    store(value, to);
  } else {
    hn::StoreN(value, tag, to, count);
  }
}

/// LeakyReLU: a slope of 0 gives ReLU, and 1 leaves the value alone. NaN stays NaN.
HWY_INLINE Vector leaky(Vector value, Vector slope) { return hn::IfThenElse(value < zero(), value * slope, value); }

/// The gradient through `leaky`, given the value before it or after it.
HWY_INLINE Vector leaky_backward(Vector gradient, Vector value, Vector slope) {
  return hn::IfThenElse(value > zero(), gradient, gradient * slope);
}

/// Returns `place`, and prefetches what lies a page further on. Large images come from main memory, and the processor
/// does not foresee a walk that skips cache lines.
template <class Float>
HWY_INLINE Float* looking_ahead(Float* place) {
  hwy::Prefetch(place + 1024);
  return place;
}

/// `width` channels, from `channel` on, of the cells along one row of an image.
struct Cells {
  HWY_INLINE Cells(const Image& image, Index sample, Index y, Index channel, Index count)
      : data(image.at(sample, y, 0) + channel), stride(image.column_stride), width(count) {}

  HWY_INLINE Vector get(Index x) const { return load(looking_ahead(data + x * stride), width); }
  HWY_INLINE void set(Index x, Vector value) const { store(value, looking_ahead(data + x * stride), width); }

  float* data;
  Index stride;
  Index width;
};

/// Calls visit(sample, y, channel, width) for each vector of channels of each row. In a flattened caller it is
/// compiled apart for whole vectors, which then need no masks.
template <class Visit>
HWY_INLINE void for_each_row(const Image& image, const Visit& visit) {
  for (Index n = 0; n < image.count; ++n) {
    for (Index y = 0; y < image.height; ++y) {
      Index c = 0;
      for (; c + lanes <= image.channels; c += lanes) visit(n, y, c, lanes);
      if (c < image.channels) visit(n, y, c, image.channels % lanes);
    }
  }
}

/// Turns the rows of a square block into its columns.
HWY_INLINE void transpose_block(Vector (&block)[lanes]) {
#pragma GCC unroll 4
  for (Index stage = 1; stage < lanes; stage *= 2) {
    Vector mixed[lanes];
#pragma GCC unroll 8
    for (Index i = 0; i < lanes / 2; ++i) {
      mixed[2 * i] = hn::InterleaveWholeLower(tag, block[i], block[i + lanes / 2]);
      mixed[2 * i + 1] = hn::InterleaveWholeUpper(tag, block[i], block[i + lanes / 2]);
    }
#pragma GCC unroll 16
    for (Index i = 0; i < lanes; ++i) block[i] = mixed[i];
  }
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
