#include "kernels/product.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/errands.h"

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
  Index ahead = 0;  ///< From its right operand to what it prefetches, and how far that moves with each row of it.
  Index ahead_step = 0;
  const float* errand = nullptr;  ///< What it prefetches instead, at `errand_step`.
};

/// About as much for each row of the right operand as main memory delivers meanwhile.
constexpr Index errand_step(Index vectors) { return 4 * vectors; }

/// `Parts` is 1 for real numbers and 2 for complex ones.
template <Index Parts, Index Rows, Index Vectors>
HWY_INLINE void accumulate(const Product& p, const float* a, const float* b, const float* ahead, Index ahead_step,
                           Vector (&sums)[Parts][Rows][Vectors]) {
  const Index a_row = p.a.row;
  const Index a_depth = p.a.depth;
  const Index b_depth = p.b.depth;
  for (Index run = 0; run < p.runs; ++run) {
    const float* left = a + run * p.a.run;
    for (Index k = p.depth; k > 0; --k, left += a_depth, b += b_depth, ahead += ahead_step) {
      hwy::Prefetch(ahead);
      if constexpr (Parts * Vectors > 2) hwy::Prefetch(ahead + 16);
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
    const float* b = p.b.data + batch * p.b.batch + block.panel * p.b.panel;
    const Index step = block.errand ? errand_step(Parts * Vectors) : block.ahead_step;
    const float* ahead =
        block.errand ? block.errand + (batch - block.first_batch) * p.runs * p.depth * step : b + block.ahead;
    accumulate(p, p.a.data + batch * p.a.batch + block.row * p.a.row, b, ahead, step, sums);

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

/// Rows are dealt evenly to as few blocks as hold them.
struct RowBlocks {
  explicit RowBlocks(Index all)
      : count(ceil_div(all, most_rows)), rows(all / std::max<Index>(count, 1)), longer(all - rows * count) {}

  Index count;
  Index rows;
  Index longer;  ///< So many have one row more.
};

/// All row blocks of one panel. Each prefetches its share of what follows the panel, so that memory is read steadily
/// and not only while the first block waits for it.
template <Index Parts>
HWY_INLINE void multiply_panel(const Product& p, const RowBlocks& blocks, Block block) {
  static constexpr auto functions = block_functions<Parts>(std::make_index_sequence<most_rows * most_vectors(Parts)>());
  const Index vectors = std::min(most_vectors(Parts), ceil_div(p.columns - block.column, lanes));
  for (Index i = 0; i < blocks.count; ++i) {
    const Index rows = blocks.rows + (i < blocks.longer ? 1 : 0);
    block.errand = take_errand((block.end_batch - block.first_batch) * p.runs * p.depth * errand_step(Parts * vectors));
    functions[(vectors - 1) * most_rows + rows - 1](p, block);
    block.row += rows;
    block.ahead += block.ahead_step * p.runs * p.depth;
  }
}

/// The part of a real product's inner dimension from `first` on. It adds to what the parts before it left in c.
Product stretch_of(Product p, Index first, Index depth) {
  p.a.data += first * p.a.depth;
  p.b.data += first * p.b.depth;
  if (first > 0) p.addend = p.c.data;
  if (first + depth < p.depth) {
    p.bias = nullptr;
    p.slope = 1;
  }
  p.depth = std::min(depth, p.depth - first);
  return p;
}

template <Index Parts>
void multiply_all(const Product& p) {
  constexpr Index width = most_vectors(Parts) * lanes;
  const RowBlocks blocks(p.rows);
  // A deep panel is taken in stretches that stay in the nearest cache for all row blocks.
  const Index stretch = Parts == 1 && p.b.far && p.runs == 1 && p.depth > 192 ? 128 : p.depth;
  // Tiny products are taken several at a time, as many as keep their right operands there.
  const Index together = std::max<Index>(1, 2048 / (Parts * p.runs * p.depth * round_up(p.columns, lanes)));
  Block block{};
  if (p.b.far) {
    block.ahead = std::max<Index>(2048, p.runs * stretch * p.b.depth);
    block.ahead_step = ceil_div(p.b.depth, std::max<Index>(blocks.count, 1));
  }
  for (; block.first_batch < p.batches; block.first_batch += together) {
    block.end_batch = std::min(block.first_batch + together, p.batches);
    for (block.panel = 0; (block.column = block.panel * width) < p.columns; ++block.panel) {
      if (stretch == p.depth) {
        multiply_panel<Parts>(p, blocks, block);
        continue;
      }
      for (Index first = 0; first < p.depth; first += stretch)
        multiply_panel<Parts>(stretch_of(p, first, stretch), blocks, block);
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
