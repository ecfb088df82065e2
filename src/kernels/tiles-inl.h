// Highway compiles this header once for each target, so its guard toggles.
#if defined(SOUNDMARK_KERNELS_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SOUNDMARK_KERNELS_TILES_INL_H
#undef SOUNDMARK_KERNELS_TILES_INL_H
#else
#define SOUNDMARK_KERNELS_TILES_INL_H
#endif

#include "kernels/simd-inl.h"
#include "kernels/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {

/// The cells of one axis of a tile that lie within the image. The tile has `extent` cells in its role.
struct Reach {
  Index origin;  ///< The place of the tile's first cell in the image.
  Index begin;
  Index end;
  Index extent;
};

/// One vector of channels of one tile.
struct Tile {
  Image image;  ///< The tile's sample, and its channels only.
  Reach rows;
  Reach columns;
  Index channel;
  float* points;  ///< Its first point in the spectra.
  const float* factors;
};

/// Writes row `y` of `tile` as `width` vectors that are `step` floats apart, with zeros where it has no cells.
HWY_INLINE void read_row(const Tile& tile, Index y, Index width, float* to, Index step) {
  const bool inside = y >= tile.rows.begin && y < tile.rows.end;
  const Index begin = inside ? tile.columns.begin : width;
  const Index end = inside ? tile.columns.end : width;
  const Index channels = tile.image.channels;
  const Index stride = tile.image.column_stride;
  Index x = 0;
  for (; x < begin; ++x) store(zero(), to + x * step);
  if (x < end) {
    const float* from = tile.image.at(0, tile.rows.origin + y, tile.columns.origin + x);
    for (; x < end; ++x, from += stride) store(load(from, channels), to + x * step);
  }
  for (; x < width; ++x) store(zero(), to + x * step);
}

/// Synthesised rows `first` to `end` - 1 of a tile, `pitch` floats apart and still to be multiplied by `scale`.
struct Band {
  float* data;  ///< Scratch, which `write_band` may change.
  Index pitch;
  Index first;
  Index end;
  float scale;
};

/// Puts a band into the image, as `synthesise` describes.
void write_band(const Tile& tile, Role role, const Band& band, const Finish& finish);

void fourier_analyse(const Tiling& tiling, Role role, const Tile& tile, const Spectra& spectra, float* scratch);
void fourier_synthesise(const Tiling& tiling, Role role, const Tile& tile, const Spectra& spectra, const Finish& finish,
                        float* scratch);

void winograd_analyse(const Tiling& tiling, Role role, const Tile& tile, const Spectra& spectra);
void winograd_synthesise(const Tiling& tiling, Role role, const Tile& tile, const Spectra& spectra,
                         const Finish& finish);

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
