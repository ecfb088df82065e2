#include "kernels/product.h"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

// A block of the result stays in registers: 24 of 32, or 12 of 16.
constexpr Index most_rows = 6;
constexpr Index most_vectors(Index parts) { return (many_registers ? 4 : 2) / parts; }

/// The corner of one block of the result, and the batches to do it for.
struct Block {
  Index row;
  Index column;
  Index panel;
  Index first_batch;
  Index end_batch;
};

/// `Parts` is 1 for real numbers and 2 for complex ones.
template <Index Parts, Index Rows, Index Vectors>
HWY_INLINE void accumulate(const Product& p, const float* a, const float* b, Vector (&sums)[Parts][Rows][Vectors]) {
  const Index a_row = p.a.row;
  const Index a_depth = p.a.depth;
  const Index b_depth = p.b.depth;
  for (Index run = 0; run < p.runs; ++run) {
    const float* left = a + run * p.a.run;
    for (Index k = p.depth; k > 0; --k, left += a_depth, b += b_depth) {
      Vector right[Parts][Vectors];
#pragma GCC unroll 4
      for (Index v = 0; v < Vectors; ++v) {
        right[0][v] = load(b + v * lanes);
        if constexpr (Parts == 2) right[1][v] = load(b + p.b.imag + v * lanes);
      }
#pragma GCC unroll 6
      for (Index r = 0; r < Rows; ++r) {
        const Vector re = all(left[r * a_row]);
#pragma GCC unroll 4
        for (Index v = 0; v < Vectors; ++v) {
          sums[0][r][v] = hn::MulAdd(re, right[0][v], sums[0][r][v]);
          if constexpr (Parts == 2) {
            const Vector im = all(left[r * a_row + p.a.imag]);
            sums[0][r][v] = hn::NegMulAdd(im, right[1][v], sums[0][r][v]);
            sums[1][r][v] = hn::MulAdd(im, right[0][v], hn::MulAdd(re, right[1][v], sums[1][r][v]));
          }
        }
      }
    }
  }
}

template <Index Parts, Index Rows, Index Vectors>
void multiply_block(const Product& product, const Block& block) {
  const Product p = product;  // a copy, which the stores below cannot alias
  const Index last_width = p.columns - block.column - (Vectors - 1) * lanes;
  for (Index batch = block.first_batch, end = block.end_batch; batch < end; ++batch) {
    const Index corner = batch * p.c.batch + block.row * p.c.row + block.column;
    Vector sums[Parts][Rows][Vectors];
#pragma GCC unroll 24
    for (Index i = 0; i < Parts * Rows * Vectors; ++i)
      sums[i / Vectors / Rows][i / Vectors % Rows][i % Vectors] = zero();
    accumulate(p, p.a.data + batch * p.a.batch + block.row * p.a.row,
               p.b.data + batch * p.b.batch + block.panel * p.b.panel, sums);

    const bool plain = !p.addend && !p.bias && p.slope == 1 && last_width >= lanes;
#pragma GCC unroll 24
    for (Index i = 0; i < Parts * Rows * Vectors; ++i) {
      const Index part = i / Vectors / Rows;
      const Index r = i / Vectors % Rows;
      const Index v = i % Vectors;
      const Index at = corner + part * p.c.imag + r * p.c.row + v * lanes;
      const Index width = v + 1 < Vectors ? lanes : last_width;
      Vector sum = sums[part][r][v];
      if (plain) {
        store(sum, p.c.data + at);
        continue;
      }
      if (p.addend) sum += load(p.addend + at, width);
      if (Parts == 1 && p.bias) sum += load(p.bias + block.column + v * lanes, width);
      store(Parts == 1 ? leaky(sum, all(p.slope)) : sum, p.c.data + at, width);
    }
  }
}

using BlockFunction = void (*)(const Product&, const Block&);

/// At [(vectors - 1) * most_rows + rows - 1].
template <Index Parts, size_t... Shapes>
constexpr std::array<BlockFunction, sizeof...(Shapes)> block_functions(std::index_sequence<Shapes...> /*shapes*/) {
  return {multiply_block<Parts, Shapes % most_rows + 1, Shapes / most_rows + 1>...};
}

template <Index Parts>
void multiply_all(const Product& p) {
  static constexpr auto functions = block_functions<Parts>(std::make_index_sequence<most_rows * most_vectors(Parts)>());
  constexpr Index width = most_vectors(Parts) * lanes;
  const Index row_blocks = ceil_div(p.rows, most_rows);
  // Tiny products are taken several at a time, as many as keep their right operands in the nearest cache.
  const Index together = std::max<Index>(1, 2048 / (Parts * p.runs * p.depth * round_up(p.columns, lanes)));
  for (Index batch = 0; batch < p.batches; batch += together) {
    for (Index column = 0; column < p.columns; column += width) {
      const Index vectors = ceil_div(std::min(width, p.columns - column), lanes);
      Block block{0, column, column / width, batch, std::min(batch + together, p.batches)};
      for (Index left = row_blocks; left > 0; --left) {
        const Index rows = left > most_rows ? most_rows : ceil_div(p.rows - block.row, left);
        functions[(vectors - 1) * most_rows + rows - 1](p, block);
        block.row += rows;
      }
    }
  }
}

}  // namespace

Index panel_width(bool complex) { return most_vectors(complex ? 2 : 1) * lanes; }

void multiply(const Product& product) { product.complex ? multiply_all<2>(product) : multiply_all<1>(product); }

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace soundmark::kernels {

HWY_EXPORT(panel_width);
Index panel_width(bool complex) { return HWY_DYNAMIC_DISPATCH(panel_width)(complex); }

HWY_EXPORT(multiply);
void multiply(const Product& product) { HWY_DYNAMIC_DISPATCH(multiply)(product); }

}  // namespace soundmark::kernels
#endif
