// Convolution with fewer multiplications. An image is cut into overlapping tiles and each is transformed ("analysed"),
// as is the kernel. At every point of the transform the convolution is then one matrix product over the channels,
// and the results are transformed back ("synthesised"). The gradients use the same steps with other roles.

#pragma once

#include "kernels/fft_plan.h"
#include "kernels/image.h"

namespace soundmark::kernels {

enum class Transform {
  fourier,   ///< Any even size. Best for large kernels.
  winograd,  ///< Toom-Cook on 4, 6 or 8 points. Real, and so with far smaller transformed weights.
};

/// How one axis of a stride-1 convolution is cut into tiles.
struct AxisTiling {
  Index size = 0;    ///< Points of the transform, and input cells in a tile.
  Index kernel = 0;  ///< The kernel's extent.
  Index pad = 0;     ///< Zeros before the input's first cell.
  Index step = 0;    ///< Output cells in a tile.
  Index tiles = 0;
};

struct Tiling {
  Tiling(Transform kind, AxisTiling along_rows, AxisTiling along_columns);

  bool complex() const { return transform == Transform::fourier; }
  Index parts() const { return complex() ? 2 : 1; }
  Index points() const { return rows.size * (complex() ? columns.size / 2 + 1 : columns.size); }
  Index tiles() const { return rows.tiles * columns.tiles; }

  /// The floats of scratch that `analyse` and `synthesise` need.
  Index scratch_size() const;

  Transform transform;
  AxisTiling rows;
  AxisTiling columns;
  FftPlan row_fft;     ///< Of rows.size points.
  FftPlan column_fft;  ///< Of columns.size points.
};

/// Which of a convolution's three operands an image is, or is the gradient of. A kernel is an image of one tile whose
/// samples are its input channels. The product of two roles' spectra synthesises into the third role.
enum class Role { input, kernel, output };

/// Where transformed tiles lie. Channels are in panels of `panel` adjacent ones, padded to whole vectors.
struct Spectra {
  float* data = nullptr;
  Index point_stride = 0;
  Index tile_stride = 0;
  Index imag = 0;
  Index panel = Index{1} << 40;
  Index panel_stride = 0;

  /// For the synthesis of Fourier tiles only. If set, each tile is multiplied on the way by its own [points] complex
  /// numbers. For an input of one channel that is the whole product, and it never goes through memory.
  const float* factors = nullptr;

  /// The same from a later tile on.
  Spectra from(Index tile) const { return {at(tile, 0), point_stride, tile_stride, imag, panel, panel_stride}; }

  float* at(Index tile, Index channel) const {
    return data + tile * tile_stride + channel / panel * panel_stride + channel % panel;
  }
};

/// What `synthesise` does to a convolution's output on its way out: bias, LeakyReLU, and a pool that does not overlap.
/// Unless an axis has one tile, its step must be a multiple of the pool.
struct Finish {
  const float* bias = nullptr;
  float slope = 1;
  Index pool_height = 1;
  Index pool_width = 1;
  bool average = false;
  float* winners = nullptr;  ///< If set, gets the place of each maximum in its pool. Laid out like the output.
};

/// A run of tiles, numbered row by row through one sample after another.
struct TileRange {
  Index first = 0;
  Index count = 0;
};

/// Transforms `range` of the tiles of `image` into tiles 0 to range.count - 1 of `spectra`.
void analyse(const Tiling& tiling, Role role, const Image& image, TileRange range, const Spectra& spectra,
             float* scratch);

/// The reverse. An output is finished and stored, in its pooled size. The other roles are added to `image`.
void synthesise(const Tiling& tiling, Role role, const Spectra& spectra, TileRange range, const Image& image,
                const Finish& finish, float* scratch);

}  // namespace soundmark::kernels
