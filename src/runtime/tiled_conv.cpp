#include "runtime/tiled_conv.h"

#include <algorithm>

#include "kernels/layout.h"
#include "kernels/targets.h"

namespace soundmark {

using kernels::Image;
using kernels::Role;
using kernels::Spectra;

namespace {

/// An odd number of cache lines, so that steps of this size visit all of the cache's sets.
Index odd_lines(Index floats) { return (ceil_div(floats, 16) | 1) * 16; }

}  // namespace

TiledConv::TiledConv(const ConvGeometry& geometry, const TilingChoice& choice)
    : geometry_(geometry), tiling_(choice.transform, choice.rows, choice.columns), block_(choice.block) {}

// [points][tiles][real, imaginary][channels]
Spectra TiledConv::block_spectra(float* data, Index channels) const {
  const Index width = round_up(channels, kernels::simd_lanes());
  const Index size = block_ * tiling_.parts() * width;
  return {.data = data, .point_stride = size > 64 ? odd_lines(size) : size, .tile_stride = tiling_.parts() * width, .imag = width};
}

// [points][panels][channels][real, imaginary][filters of the panel]
Spectra TiledConv::weight_spectra() const {
  const Index filters = round_up(geometry_.out.channels, kernels::simd_lanes());
  const Index panel = std::min(kernels::panel_width(tiling_.complex()), filters);
  const Index panel_size = geometry_.in.channels * tiling_.parts() * panel;
  const Index size = ceil_div(filters, panel) * panel_size;
  return {weights_.data(), size > 64 ? odd_lines(size) : size, tiling_.parts() * panel, panel, panel, panel_size};
}

void TiledConv::set_weights(const float* weights) {
  const Index filters = geometry_.out.channels;
  const Index depth = geometry_.in.channels * geometry_.taps();
  const Buffer memory(Scratch::room(filters * depth) + tiling_.scratch_size());
  Scratch scratch(memory.data());
  const Image kernel =
      Image::packed(scratch.take(filters * depth), geometry_.in.channels, geometry_.rows.size, geometry_.columns.size, filters);
  kernels::transpose(weights, depth, filters, depth, kernel.data, filters);
  weights_.grow(tiling_.points() * weight_spectra().point_stride);
  kernels::analyse(tiling_, Role::kernel, kernel, {0, kernel.count}, weight_spectra(), scratch.rest());
}

Index TiledConv::lone_channel_size() const {
  return tiling_.tiles() * tiling_.points() * tiling_.parts() * kernels::simd_lanes();
}

Index TiledConv::scratch_size() const {
  const auto block_size = [&](Index channels) {
    return Scratch::room(tiling_.points() * block_spectra(nullptr, channels).point_stride);
  };
  const Index lone = 2 * Scratch::room(lone_channel_size()) + Scratch::room(geometry_.in.cells() * kernels::simd_lanes());
  return (geometry_.in.channels == 1 ? lone : block_size(geometry_.in.channels)) + block_size(geometry_.out.channels) +
         tiling_.scratch_size();
}

// One channel would fill one lane, so samples take the place of channels. The result is then transposed, to
// [samples][tiles][points][real, imaginary], so that the products read it densely.
void TiledConv::analyse_lone_channel(const Image& in, float* spectra, Scratch scratch) const {
  const Index lanes = kernels::simd_lanes();
  const Image across = Image::packed(scratch.take(geometry_.in.cells() * lanes), 1, in.height, in.width, lanes);
  for (Index y = 0; y < in.height; ++y) {
    for (Index x = 0; x < in.width; ++x) {
      for (Index n = 0; n < in.count; ++n) across.at(0, y, x)[n] = *in.at(n, y, x);
    }
  }
  const Index point = tiling_.parts() * lanes;
  const Spectra in_lanes{scratch.take(lone_channel_size()), point, tiling_.points() * point, lanes};
  kernels::analyse(tiling_, Role::input, across.channel_range(0, in.count), {0, tiling_.tiles()}, in_lanes, scratch.rest());
  const Index values = lone_channel_size() / lanes;
  kernels::transpose(in_lanes.data, lanes, values, in.count, spectra, values);
}

void TiledConv::multiply_and_synthesise(const kernels::Product::Left& left, kernels::TileRange range, const Image& out,
                                        const kernels::Finish& finish, Scratch scratch) const {
  const Spectra weights = weight_spectra();
  Spectra result = block_spectra(nullptr, out.channels);
  result.data = scratch.take(tiling_.points() * result.point_stride);
  kernels::multiply({.rows = range.count,
                     .depth = geometry_.in.channels,
                     .columns = round_up(out.channels, kernels::simd_lanes()),
                     .batches = tiling_.points(),
                     .complex = tiling_.complex(),
                     .a = left,
                     .b = {weights.data, weights.tile_stride, weights.panel_stride, weights.imag, weights.point_stride},
                     .c = {result.data, result.tile_stride, result.imag, result.point_stride}});
  kernels::synthesise(tiling_, Role::output, result, range, out, finish, scratch.rest());
}

void TiledConv::run(const Image& in, const Image& out, const kernels::Finish& finish, float* memory) const {
  Scratch scratch(memory);
  const Index tiles = tiling_.tiles();
  if (in.channels > 1) {
    Spectra spectra = block_spectra(nullptr, in.channels);
    spectra.data = scratch.take(tiling_.points() * spectra.point_stride);
    for (Index first = 0; first < in.count * tiles; first += block_) {
      const kernels::TileRange range{first, std::min(block_, in.count * tiles - first)};
      kernels::analyse(tiling_, Role::input, in, range, spectra, scratch.rest());
      multiply_and_synthesise({.data = spectra.data, .row = spectra.tile_stride, .imag = spectra.imag, .batch = spectra.point_stride},
                              range, out, finish, scratch);
    }
    return;
  }
  float* spectra = scratch.take(lone_channel_size());
  const Index tile_size = tiling_.points() * tiling_.parts();
  for (Index sample = 0; sample < in.count; sample += kernels::simd_lanes()) {
    const Index count = std::min(kernels::simd_lanes(), in.count - sample);
    analyse_lone_channel(in.samples(sample, count), spectra, scratch);
    for (Index first = 0; first < count * tiles; first += block_) {
      multiply_and_synthesise({.data = spectra + first * tile_size, .row = tile_size, .imag = 1, .batch = tiling_.parts()},
                              {sample * tiles + first, std::min(block_, count * tiles - first)}, out, finish, scratch);
    }
  }
}

}  // namespace soundmark
