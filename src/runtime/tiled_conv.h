#pragma once

#include "base/buffer.h"
#include "kernels/product.h"
#include "runtime/tiling_choice.h"

namespace soundmark {

/// A stride-1 convolution by the FFT or Winograd's method, as kernels/tiles.h describes.
class TiledConv {
 public:
  TiledConv(const ConvGeometry& geometry, const TilingChoice& choice);

  /// Takes weights as [filters][channels][rows][columns], and transforms them.
  void set_weights(const float* weights);

  Index scratch_size() const;

  /// `out` has the pooled size. Threads may share the convolution, each with its own scratch.
  void run(const kernels::Image& in, const kernels::Image& out, const kernels::Finish& finish, float* scratch) const;

 private:
  /// The layout of a block of tiles with `channels`, and of the transformed weights.
  kernels::Spectra block_spectra(float* data, Index channels) const;
  kernels::Spectra weight_spectra() const;

  /// The floats that one-channel samples take once they are transformed, a vector of samples at a time.
  Index lone_channel_size() const;
  void analyse_lone_channel(const kernels::Image& in, float* spectra, Scratch scratch) const;

  void multiply_and_synthesise(const kernels::Product::Left& left, kernels::TileRange range, const kernels::Image& out,
                               const kernels::Finish& finish, Scratch scratch) const;

  ConvGeometry geometry_;
  kernels::Tiling tiling_;
  Index block_;
  Buffer weights_;
};

}  // namespace soundmark
