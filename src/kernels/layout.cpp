#include "kernels/layout.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/layout.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE void copy_run(const float* from, Index size, float* to) {
  for (Index i = 0; i < size; i += lanes) store(load(from + i, size - i), to + i, size - i);
}

void clear(const Image& image) {
  for (Index n = 0; n < image.count; ++n) {
    for (Index y = 0; y < image.height; ++y) {
      for (Index x = 0; x < image.width; ++x) {
        for (Index c = 0; c < image.channels; c += lanes) store(zero(), image.at(n, y, x) + c, image.channels - c);
      }
    }
  }
}

}  // namespace

void transpose(const float* from, Index from_stride, Index rows, Index columns, float* to, Index to_stride) {
  for (Index row = 0; row < rows; row += lanes) {
    for (Index column = 0; column < columns; column += lanes) {
      Vector block[lanes];
#pragma GCC unroll 16
      for (Index i = 0; i < lanes; ++i) {
        block[i] = row + i < rows ? load(from + (row + i) * from_stride + column, columns - column) : zero();
      }
      transpose_block(block);
#pragma GCC unroll 16
      for (Index i = 0; i < lanes; ++i) {
        if (column + i < columns) store(block[i], to + (column + i) * to_stride + row, rows - row);
      }
    }
  }
}

void copy(const Image& from, const Image& to) {
  const bool whole_rows = from.column_stride == from.channels && to.column_stride == to.channels;
  for (Index n = 0; n < from.count; ++n) {
    for (Index y = 0; y < from.height; ++y) {
      const float* in = from.at(n, y, 0);
      float* out = to.at(n, y, 0);
      if (whole_rows) {
        copy_run(in, from.width * from.channels, out);
      } else if (from.channels == 1) {
#pragma GCC unroll 4
        for (Index x = 0; x < from.width; ++x) out[x * to.column_stride] = in[x * from.column_stride];
      } else {
        for (Index x = 0; x < from.width; ++x) {
          copy_run(in + x * from.column_stride, from.channels, out + x * to.column_stride);
        }
      }
    }
  }
}

void pad(const Image& from, Index top, Index left, const Image& to) {
  const Index height = std::clamp<Index>(to.height - top, 0, from.height);
  const Index width = std::clamp<Index>(to.width - left, 0, from.width);
  const Image middle = to.rows(top, height);
  clear(to.rows(0, std::min(top, to.height)));
  clear(middle.columns(0, std::min(left, to.width)));
  HWY_NAMESPACE::copy(from.rows(0, height).columns(0, width), middle.columns(left, width));
  clear(middle.columns(left + width, to.width - left - width));
  clear(to.rows(top + height, to.height - top - height));
}

void to_half(std::span<const float> from, uint16_t* to) {
  const hn::Rebind<hwy::float16_t, Tag> half;
  const hn::Rebind<uint16_t, Tag> bits;
  for (Index i = 0, size = std::ssize(from); i < size; i += lanes) {
    hn::StoreN(hn::BitCast(bits, hn::DemoteTo(half, load(&from[i], size - i))), bits, to + i, size - i);
  }
}

void from_half(std::span<const uint16_t> from, float* to) {
  const hn::Rebind<hwy::float16_t, Tag> half;
  const hn::Rebind<uint16_t, Tag> bits;
  for (Index i = 0, size = std::ssize(from); i < size; i += lanes) {
    store(hn::PromoteTo(tag, hn::BitCast(half, hn::LoadN(bits, &from[i], size - i))), to + i, size - i);
  }
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace soundmark::kernels {

HWY_EXPORT(transpose);
void transpose(const float* from, Index from_stride, Index rows, Index columns, float* to, Index to_stride) {
  HWY_DYNAMIC_DISPATCH(transpose)(from, from_stride, rows, columns, to, to_stride);
}

HWY_EXPORT(copy);
void copy(const Image& from, const Image& to) { HWY_DYNAMIC_DISPATCH(copy)(from, to); }

HWY_EXPORT(pad);
void pad(const Image& from, Index top, Index left, const Image& to) { HWY_DYNAMIC_DISPATCH(pad)(from, top, left, to); }

HWY_EXPORT(to_half);
void to_half(std::span<const float> from, uint16_t* to) { HWY_DYNAMIC_DISPATCH(to_half)(from, to); }

HWY_EXPORT(from_half);
void from_half(std::span<const uint16_t> from, float* to) { HWY_DYNAMIC_DISPATCH(from_half)(from, to); }

}  // namespace soundmark::kernels
#endif
