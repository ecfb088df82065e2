// Walks over tiles, and writes synthesised ones into the image.

#include "kernels/tiles.h"

#include <algorithm>

#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tiles.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

Reach reach(const AxisTiling& axis, Role role, Index tile, Index length) {
  const Index origin = tile * axis.step - (role == Role::input ? axis.pad : 0);
  Index extent = axis.size;
  if (role != Role::input) extent = role == Role::kernel ? axis.kernel : axis.step;
  const Index begin = std::clamp<Index>(-origin, 0, extent);
  return {origin, begin, std::clamp(length - origin, begin, extent), extent};
}

/// Calls `visit` with each vector of channels of each tile. The image is smaller than the tiled one by the pool.
template <class Visit>
HWY_INLINE void for_each_tile(const Tiling& tiling, Role role, const Image& image, const Finish& finish,
                              TileRange range, const Spectra& spectra, const Visit& visit) {
  const Index across = role == Role::kernel ? 1 : tiling.columns.tiles;
  const Index per_sample = role == Role::kernel ? 1 : tiling.tiles();
  for (Index i = 0; i < range.count; ++i) {
    const Image sample = image.samples((range.first + i) / per_sample, 1);
    const Index place = (range.first + i) % per_sample;
    Tile tile{{},
              reach(tiling.rows, role, place / across, image.height * finish.pool_height),
              reach(tiling.columns, role, place % across, image.width * finish.pool_width),
              0,
              nullptr,
              spectra.factors ? spectra.factors + 2 * i * tiling.points() : nullptr};
    for (; tile.channel < image.channels; tile.channel += lanes) {
      tile.image = sample.channel_range(tile.channel, std::min(lanes, image.channels - tile.channel));
      tile.points = spectra.at(i, tile.channel);
      visit(tile);
    }
  }
}

// With few channels, a cell's vector overlaps the next cell, and a load from there would wait for the masked store to
// reach the cache. So a row is read to its end before any of it is written.
void add_band(const Tile& tile, const Band& band) {
  const Index channels = tile.image.channels;
  const Index stride = tile.image.column_stride;
  const Index count = tile.columns.end - tile.columns.begin;
  const Vector scale = all(band.scale);
  for (Index y = std::max(band.first, tile.rows.begin); y < band.end; ++y) {
    float* sums = band.data + (y - band.first) * band.pitch + tile.columns.begin * lanes;
    float* to = tile.image.at(0, tile.rows.origin + y, tile.columns.origin + tile.columns.begin);
    for (Index x = 0; x < count; ++x)
      store(hn::MulAdd(load(sums + x * lanes), scale, load(to + x * stride, channels)), sums + x * lanes);
    for (Index x = 0; x < count; ++x) store(load(sums + x * lanes), to + x * stride, channels);
  }
}

enum class Pooling { average, maximum, maximum_and_winner };

/// `Side` fixes a square pool at compile time; 0 takes any from `finish`.
template <Pooling Kind, Index Side>
void finish_band(const Tile& tile, const Band& band, const Finish& finish) {
  const Index height = Side > 0 ? Side : finish.pool_height;
  const Index width = Side > 0 ? Side : finish.pool_width;
  const Index channels = tile.image.channels;
  const Index pitch = band.pitch;
  const Index stride = tile.image.column_stride;
  const Vector bias = finish.bias ? load(finish.bias + tile.channel, channels) : zero();
  const Vector scale = all(band.scale);
  const Vector slope = all(finish.slope);
  const Vector share = all(1.0F / static_cast<float>(height * width));
  for (Index y = band.first; y < band.end; y += height) {
    const float* from = band.data + (y - band.first) * pitch;
    float* to = tile.image.at(0, (tile.rows.origin + y) / height, tile.columns.origin / width);
    for (Index x = tile.columns.end; x > 0; x -= width, from += width * lanes, to += stride) {
      Vector result = Kind == Pooling::average ? zero() : load(from);
      Vector winner = zero();
      for (Index i = 0; i < height; ++i) {
        for (Index j = 0; j < width; ++j) {
          const Vector value = load(from + i * pitch + j * lanes);
          if constexpr (Kind == Pooling::maximum_and_winner) {
            winner = hn::IfThenElse(value > result, all(static_cast<float>(i * width + j)), winner);
          }
          result =
              Kind == Pooling::average ? result + leaky(hn::MulAdd(value, scale, bias), slope) : hn::Max(result, value);
        }
      }
      // The bias and the activation keep the order of values, so they can wait until the maximum is known.
      store(Kind == Pooling::average ? result * share : leaky(hn::MulAdd(result, scale, bias), slope), to, channels);
      if constexpr (Kind == Pooling::maximum_and_winner)
        store(winner, finish.winners + (to - tile.image.data), channels);
    }
  }
}

template <Pooling Kind>
void finish_band(const Tile& tile, const Band& band, const Finish& finish) {
  const bool two_by_two = finish.pool_height == 2 && finish.pool_width == 2;
  two_by_two ? finish_band<Kind, 2>(tile, band, finish) : finish_band<Kind, 0>(tile, band, finish);
}

}  // namespace

void write_band(const Tile& tile, Role role, const Band& band, const Finish& finish) {
  if (role != Role::output) {
    add_band(tile, band);
  } else if (finish.winners) {
    finish_band<Pooling::maximum_and_winner>(tile, band, finish);
  } else if (finish.pool_height * finish.pool_width == 1) {
    finish_band<Pooling::maximum, 1>(tile, band, finish);
  } else if (finish.average) {
    finish_band<Pooling::average>(tile, band, finish);
  } else {
    finish_band<Pooling::maximum>(tile, band, finish);
  }
}

void analyse(const Tiling& tiling, Role role, const Image& image, TileRange range, const Spectra& spectra,
             float* scratch) {
  for_each_tile(tiling, role, image, {}, range, spectra, [&](const Tile& tile) HWY_ATTR {
    tiling.complex() ? fourier_analyse(tiling, role, tile, spectra, scratch)
                     : winograd_analyse(tiling, role, tile, spectra);
  });
}

void synthesise(const Tiling& tiling, Role role, const Spectra& spectra, TileRange range, const Image& image,
                const Finish& finish, float* scratch) {
  for_each_tile(tiling, role, image, finish, range, spectra, [&](const Tile& tile) HWY_ATTR {
    Finish own = finish;
    if (own.winners) own.winners += tile.image.data - image.data;
    tiling.complex() ? fourier_synthesise(tiling, role, tile, spectra, own, scratch)
                     : winograd_synthesise(tiling, role, tile, spectra, own);
  });
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace soundmark::kernels {

Tiling::Tiling(Transform kind, AxisTiling along_rows, AxisTiling along_columns)
    : transform(kind), rows(along_rows), columns(along_columns), row_fft(rows.size), column_fft(columns.size) {}

Index Tiling::scratch_size() const {
  if (!complex()) return 0;
  const Index vectors =
      2 * (rows.size + 1) * (columns.size / 2 + 1) + rows.size * columns.size + 2 * (rows.size + 2 * columns.size);
  return vectors * simd_lanes() + std::max(row_fft.scratch_size(), column_fft.scratch_size());
}

HWY_EXPORT(analyse);
void analyse(const Tiling& tiling, Role role, const Image& image, TileRange range, const Spectra& spectra,
             float* scratch) {
  HWY_DYNAMIC_DISPATCH(analyse)(tiling, role, image, range, spectra, scratch);
}

HWY_EXPORT(synthesise);
void synthesise(const Tiling& tiling, Role role, const Spectra& spectra, TileRange range, const Image& image,
                const Finish& finish, float* scratch) {
  HWY_DYNAMIC_DISPATCH(synthesise)(tiling, role, spectra, range, image, finish, scratch);
}

}  // namespace soundmark::kernels
#endif
