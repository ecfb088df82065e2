// Winograd's transforms of a tile, with channels in the lanes.
//
// Kernels and outputs are polynomials, evaluated at 0, at pairs of opposite points and at infinity. Inputs go through
// the Lagrange polynomials of those points. Opposite points share the even and the odd part of a sum, which about
// halves the work. Synthesis applies the transpose of a role's matrix.

#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/winograd_tiles.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

constexpr Index most_points = 8;

/// The finite points, chosen to keep rounding errors small.
constexpr double point(Index size, Index i) {
  constexpr double magnitudes[3][3] = {{1}, {0.625, 1.5}, {1, 2, 0.5}};
  return i == 0 ? 0 : magnitudes[size / 2 - 2][(i - 1) / 2] * (i % 2 == 1 ? 1 : -1);
}

using Row = std::array<double, most_points>;

/// The coefficients of the polynomial that is 1 at point `i` and 0 at the others; for infinity, of the monic one.
constexpr Row lagrange(Index size, Index i) {
  Row row{1};
  double value = 1;
  for (Index j = 0; j < size - 1; ++j) {
    if (j == i) continue;
    for (Index power = size - 1; power >= 0; --power)
      row[power] = (power > 0 ? row[power - 1] : 0) - point(size, j) * row[power];
    if (i < size - 1) value *= point(size, i) - point(size, j);
  }
  for (double& coefficient : row) coefficient /= value;
  return row;
}

constexpr Row powers(Index size, Index i, Index cells) {
  Row row{};
  row[i == size - 1 ? cells - 1 : 0] = 1;
  for (Index j = 1; j < cells && i < size - 1; ++j) row[j] = row[j - 1] * point(size, i);
  return row;
}

/// From `Cells` cells to `Size` points. Only an input has as many cells as points.
template <Index Size, Index Cells>
constexpr std::array<Row, Size> matrix = [] {
  std::array<Row, Size> rows{};
  for (Index i = 0; i < Size; ++i) rows[i] = Cells == Size ? lagrange(Size, i) : powers(Size, i, Cells);
  return rows;
}();

/// A sum of products with constants. Once the loops around it are unrolled, only the needed arithmetic remains.
struct Sum {
  HWY_INLINE Sum() : total(zero()) {}
  HWY_INLINE void add(double weight, Vector value) {
    if (weight == 0) return;
    const Vector factor = all(static_cast<float>(weight));
    if (weight == 1) {
      total = empty ? value : total + value;
    } else {
      total = empty ? factor * value : hn::MulAdd(factor, value, total);
    }
    empty = false;
  }

  Vector total;
  bool empty = true;
};

/// `count` lines of vectors: `step` floats from one vector to the next, and `next` from one line to the next.
struct Lines {
  float* data;
  Index step;
  Index next;
};

template <Index Size, Index Cells>
void to_points(Lines in, Lines out, Index count) {
  constexpr auto& m = matrix<Size, Cells>;
  for (; count > 0; --count, in.data += in.next, out.data += out.next) {
    Vector x[Cells];
    Sum at_zero;
    Sum at_infinity;
#pragma GCC unroll 8
    for (Index j = 0; j < Cells; ++j) {
      x[j] = load(in.data + j * in.step);
      at_zero.add(m[0][j], x[j]);
      at_infinity.add(m[Size - 1][j], x[j]);
    }
    store(at_zero.total, out.data);
#pragma GCC unroll 4
    for (Index i = 1; i < Size - 1; i += 2) {
      Sum even;
      Sum odd;
#pragma GCC unroll 8
      for (Index j = 0; j < Cells; ++j) (j % 2 == 0 ? even : odd).add(m[i][j], x[j]);
      store(even.total + odd.total, out.data + i * out.step);
      store(even.total - odd.total, out.data + (i + 1) * out.step);
    }
    store(at_infinity.total, out.data + (Size - 1) * out.step);
  }
}

/// With `Adds`, the cells are added to what is there.
template <Index Size, Index Cells, bool Adds>
void from_points(Lines in, Lines out, Index count) {
  constexpr auto& m = matrix<Size, Cells>;
  for (; count > 0; --count, in.data += in.next, out.data += out.next) {
    Vector x[Size];
#pragma GCC unroll 8
    for (Index i = 0; i < Size; ++i) x[i] = load(in.data + i * in.step);
#pragma GCC unroll 8
    for (Index j = 0; j < Cells; ++j) {
      Sum sum;
      if (Adds) sum.add(1, load(out.data + j * out.step));
      sum.add(m[0][j], x[0]);
      sum.add(m[Size - 1][j], x[Size - 1]);
#pragma GCC unroll 4
      for (Index i = 1; i < Size - 1; i += 2) sum.add(m[i][j], j % 2 == 0 ? x[i] + x[i + 1] : x[i] - x[i + 1]);
      store(sum.total, out.data + j * out.step);
    }
  }
}

struct AxisFunctions {
  void (*to_points)(Lines, Lines, Index) = nullptr;
  void (*from_points)(Lines, Lines, Index) = nullptr;
  void (*add_from_points)(Lines, Lines, Index) = nullptr;
};

/// At [cells - 2].
template <Index Size, size_t... Cells>
constexpr std::array<AxisFunctions, most_points> functions_of_size(std::index_sequence<Cells...> /*cells*/) {
  return {AxisFunctions{to_points<Size, Cells + 2>, from_points<Size, Cells + 2, false>,
                        from_points<Size, Cells + 2, true>}...};
}

const AxisFunctions& functions(Index size, Index cells) {
  static constexpr std::array table = {functions_of_size<4>(std::make_index_sequence<3>()),
                                       functions_of_size<6>(std::make_index_sequence<5>()),
                                       functions_of_size<8>(std::make_index_sequence<7>())};
  return table[size / 2 - 2][cells - 2];
}

constexpr Index pitch = most_points * lanes;

/// Whether its rows can be read and written in the image itself.
bool has_whole_rows(const Tile& tile) {
  return tile.columns.end - tile.columns.begin == tile.columns.extent && tile.image.channels == lanes;
}

/// Those that lie within the image.
Lines rows_in_image(const Tile& tile) {
  return {tile.image.at(0, tile.rows.origin + tile.rows.begin, tile.columns.origin), tile.image.column_stride,
          tile.image.row_stride};
}

}  // namespace

void winograd_analyse(const Tiling& tiling, Role /*role*/, const Tile& tile, const Spectra& spectra) {
  HWY_ALIGN float cells[most_points * pitch];
  HWY_ALIGN float halfway[most_points * pitch];
  const Index width = tile.columns.extent;
  const auto [origin, begin, end, height] = tile.rows;
  const bool whole = has_whole_rows(tile);
  for (Index y = 0; y < height; ++y) {
    if (y < begin || y >= end) {
      for (Index x = 0; x < tiling.columns.size; ++x) store(zero(), halfway + y * pitch + x * lanes);
    } else if (!whole) {
      read_row(tile, y, width, cells + y * pitch, lanes);
    }
  }
  const Lines rows = whole ? rows_in_image(tile) : Lines{cells + begin * pitch, lanes, pitch};
  const Lines points{tile.points, spectra.point_stride, tiling.rows.size * spectra.point_stride};
  functions(tiling.columns.size, width).to_points(rows, {halfway + begin * pitch, lanes, pitch}, end - begin);
  functions(tiling.rows.size, height).to_points({halfway, pitch, lanes}, points, tiling.columns.size);
}

void winograd_synthesise(const Tiling& tiling, Role role, const Tile& tile, const Spectra& spectra,
                         const Finish& finish) {
  HWY_ALIGN float cells[most_points * pitch];
  HWY_ALIGN float halfway[most_points * pitch];
  const Lines points{tile.points, spectra.point_stride, tiling.rows.size * spectra.point_stride};
  functions(tiling.rows.size, tile.rows.extent).from_points(points, {halfway, pitch, lanes}, tiling.columns.size);
  const AxisFunctions& across = functions(tiling.columns.size, tile.columns.extent);
  const bool plain = finish.bias == nullptr && finish.slope == 1 && finish.pool_height * finish.pool_width == 1;
  if (plain && has_whole_rows(tile)) {
    (role == Role::output ? across.from_points : across.add_from_points)(
        {halfway + tile.rows.begin * pitch, lanes, pitch}, rows_in_image(tile), tile.rows.end - tile.rows.begin);
    return;
  }
  across.from_points({halfway, lanes, pitch}, {cells, lanes, pitch}, tile.rows.end);
  write_band(tile, role, {cells, pitch, 0, tile.rows.end, 1}, finish);
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
