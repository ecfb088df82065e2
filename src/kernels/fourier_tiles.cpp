// The two-dimensional FFT of a tile, with channels in the lanes. Two real rows make one complex transform, and only
// the bins up to half the width are kept. Point [bin][row] of the spectrum is number bin * rows + row.
//
// A correlation multiplies by a conjugate. Conjugating a real signal's spectrum is reversing the transform's direction,
// so each role has its own direction and the products in between are all plain.

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fourier_tiles.cpp"
#include <hwy/foreach_target.h>

#include "kernels/fft-inl.h"
#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {
namespace {

/// The scratch memory for one tile.
struct Stage {
  Stage(const Tiling& tiling, float* memory)
      : height(tiling.rows.size),
        width(tiling.columns.size),
        bins(width / 2 + 1),
        halves{memory},
        signal{halves.from(bins * (height + 1)).data},
        spectrum{signal.from(std::max(height, width)).data},
        fft_scratch(spectrum.from(width).data),
        band(fft_scratch + std::max(tiling.row_fft.scratch_size(), tiling.column_fft.scratch_size())) {}

  /// The transformed rows: all rows at one bin, and all bins of one row. A spare point between bins spreads them over
  /// the cache's sets.
  Line bin(Index k) const { return halves.from(k * (height + 1)); }
  Line row(Index y) const { return halves.from(y, height + 1); }

  Index height;
  Index width;
  Index bins;
  Line halves;
  Line signal;
  Line spectrum;
  float* fft_scratch;
  float* band;
};

Line points_at_bin(const Tile& tile, const Spectra& spectra, Index height, Index k) {
  return Line{tile.points, spectra.point_stride, spectra.imag}.from(k * height);
}

}  // namespace

void fourier_analyse(const Tiling& tiling, Role role, const Tile& tile, const Spectra& spectra, float* scratch) {
  const Stage stage(tiling, scratch);
  const Direction direction = role == Role::input ? Direction::forward : Direction::inverse;
  for (Index y = 0; y < stage.height; y += 2) {
    const Line upper = stage.row(y);
    const Line lower = stage.row(y + 1);
    if (y + 1 < tile.rows.begin || y >= tile.rows.end) {
      for (Index k = 0; k < stage.bins; ++k) {
        upper.set(k, {zero(), zero()});
        lower.set(k, {zero(), zero()});
      }
      continue;
    }
    read_row(tile, y, stage.width, stage.signal.data, 2 * lanes);
    read_row(tile, y + 1, stage.width, stage.signal.data + lanes, 2 * lanes);
    fft(tiling.column_fft, direction, stage.signal, stage.spectrum, stage.fft_scratch);
    for (Index k = 0; k < stage.bins; ++k) {
      Complex first;
      Complex second;
      split_pair(stage.spectrum.get(k), stage.spectrum.get(k == 0 ? 0 : stage.width - k), first, second);
      upper.set(k, first);
      lower.set(k, second);
    }
  }
  for (Index k = 0; k < stage.bins; ++k) {
    fft(tiling.row_fft, direction, stage.bin(k), points_at_bin(tile, spectra, stage.height, k), stage.fft_scratch);
  }
}

void fourier_synthesise(const Tiling& tiling, Role role, const Tile& tile, const Spectra& spectra, const Finish& finish,
                        float* scratch) {
  const Stage stage(tiling, scratch);
  const Direction direction = role == Role::input ? Direction::forward : Direction::inverse;
  for (Index k = 0; k < stage.bins; ++k) {
    const Line points = points_at_bin(tile, spectra, stage.height, k);
    if (tile.factors) {
      inverse_fft_of_product(tiling.row_fft, points, tile.factors + 2 * k * stage.height, stage.bin(k),
                             stage.fft_scratch);
    } else {
      fft(tiling.row_fft, direction, points, stage.bin(k), stage.fft_scratch);
    }
  }
  // Each of the product's two factors came out of `split_pair` doubled.
  const float scale = 0.25F / static_cast<float>(stage.height * stage.width);
  const Index pitch = stage.width * lanes;
  const Index band_height = std::lcm<Index>(2, finish.pool_height);
  for (Index first = tile.rows.begin / 2 * 2; first < tile.rows.end; first += band_height) {
    const Index end = std::min(first + band_height, tile.rows.end);
    for (Index y = first; y < end; y += 2) {
      fft_of_pair(tiling.column_fft, direction, stage.row(y), stage.row(y + 1),
                  {stage.band + (y - first) * pitch, lanes, pitch}, stage.fft_scratch);
    }
    write_band(tile, role, {stage.band, pitch, first, end, scale}, finish);
  }
}

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
