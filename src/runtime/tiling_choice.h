#pragma once

#include <optional>

#include "kernels/tiles.h"
#include "runtime/conv_geometry.h"

namespace soundmark {

struct TilingChoice {
  kernels::Transform transform;
  kernels::AxisTiling rows;
  kernels::AxisTiling columns;
  Index block;    ///< Tiles that go through the transforms and products together.
  double cycles;  ///< Estimated, for one sample.
};

/// All the ways to tile a convolution whose output is pooled by `pool`, with the estimated quickest first.
/// `batch` is how many samples share one reading of the transformed weights.
std::vector<TilingChoice> tiling_choices(const ConvGeometry& geometry, Extent pool, Index batch);

/// The quickest of those, unless a direct convolution is quicker still.
///
/// The choice comes from a model of costs and not from timing, so that results are the same on every run.
std::optional<TilingChoice> choose_tiling(const ConvGeometry& geometry, Extent pool, Index batch);

}  // namespace soundmark
