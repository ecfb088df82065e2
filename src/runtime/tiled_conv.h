#pragma once

#include <functional>

#include "base/buffer.h"
#include "kernels/product.h"
#include "runtime/tiling_choice.h"

namespace soundmark {

/// A stride-1 convolution by the FFT or Winograd's method, as kernels/tiles.h describes. Threads may share it, each
/// with its own scratch.
class TiledConv {
 public:
  TiledConv(const ConvGeometry& geometry, const TilingChoice& choice);

  /// Takes weights as [filters][channels][rows][columns], and transforms them into `room`, of `weight_size()`.
  void set_weights(const float* weights, float* room);

  Index scratch_size() const;

  /// `out` has the pooled size.
  void run(const kernels::Image& in, const kernels::Image& out, const kernels::Finish& finish, float* scratch) const;

  // The parts of the above, from which training also builds the gradients.

  const kernels::Tiling& tiling() const { return tiling_; }

  /// The layout of the transformed weights, and the floats that they take.
  kernels::Spectra weight_spectra(float* data) const;
  Index weight_size() const { return tiling_.points() * weight_spectra(nullptr).point_stride; }

  /// Transforms some channels of `kernel`, an image of channels x rows x columns x filters. Give it room first.
  void give_room(float* room) { weights_ = room; }
  void set_kernel(const kernels::Image& kernel, kernels::TileRange channels, float* scratch) const;

  /// Takes room for a block of tiles with `channels`.
  kernels::Spectra take_block(Index channels, Scratch& scratch) const;
  Index block_size(Index channels) const;

  /// Transforms `in` a block at a time. `use` gets it as tiles x channels, and the scratch that is still free.
  using BlockUser = std::function<void(const kernels::Product::Left&, kernels::TileRange, Scratch)>;
  void for_each_block(const kernels::Image& in, Scratch scratch, const BlockUser& use) const;

  /// Multiplies a block by the weights, and synthesises the result into `out`.
  void apply(const kernels::Product::Left& block, kernels::TileRange range, kernels::Role role,
             const kernels::Image& out, const kernels::Finish& finish, Scratch scratch) const;

 private:
  /// The floats that one-channel samples take once they are transformed, a vector of samples at a time.
  Index lone_channel_size() const;
  void analyse_lone_channel(const kernels::Image& in, float* spectra, Scratch scratch) const;

  ConvGeometry geometry_;
  kernels::Tiling tiling_;
  Index block_;
  float* weights_ = nullptr;
};

/// A block of spectra as the left operand of a product: tiles x channels.
inline kernels::Product::Left as_left(const kernels::Spectra& spectra) {
  return {.data = spectra.data, .row = spectra.tile_stride, .imag = spectra.imag, .batch = spectra.point_stride};
}

}  // namespace soundmark
