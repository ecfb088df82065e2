#include "runtime/tiled_conv.h"

#include <algorithm>

#include "kernels/layout.h"
#include "kernels/targets.h"

namespace soundmark {

using kernels::Image;
using kernels::Role;
using kernels::Spectra;

namespace {

/// The distance between points that hold `floats` each. Unless they are tiny it is an odd number of cache lines, so
/// that a transform's steps visit all of the cache's sets.
Index point_stride(Index floats) { return floats > 64 ? (ceil_div(floats, 16) | 1) * 16 : floats; }

Index whole_vectors(Index channels) { return round_up(channels, kernels::simd_lanes()); }

}  // namespace

TiledConv::TiledConv(const ConvGeometry& geometry, const TilingChoice& choice)
    : geometry_(geometry), tiling_(choice.transform, choice.rows, choice.columns), block_(choice.block) {}

Index TiledConv::block_size(Index channels) const {
  return Scratch::room(tiling_.points() * point_stride(block_ * tiling_.parts() * whole_vectors(channels)));
}

// [points][tiles][real, imaginary][channels]
Spectra TiledConv::take_block(Index channels, Scratch& scratch) const {
  const Index tile = tiling_.parts() * whole_vectors(channels);
  return {scratch.take(block_size(channels)), point_stride(block_ * tile), tile, whole_vectors(channels)};
}

// [points][panels][channels][real, imaginary][filters of the panel]
Spectra TiledConv::weight_spectra(float* data) const {
  const Index filters = whole_vectors(geometry_.out.channels);
  const Index panel = std::min(kernels::panel_width(tiling_.complex()), filters);
  const Index panel_size = geometry_.in.channels * tiling_.parts() * panel;
  return {data, point_stride(ceil_div(filters, panel) * panel_size), tiling_.parts() * panel, panel, panel, panel_size};
}

void TiledConv::set_kernel(const Image& kernel, kernels::TileRange channels, float* scratch) const {
  kernels::analyse(tiling_, Role::kernel, kernel, channels, weight_spectra(weights_).from(channels.first), scratch);
}

void TiledConv::set_weights(const float* weights, float* room) {
  const Index filters = geometry_.out.channels;
  const Index depth = geometry_.in.channels * geometry_.taps();
  const Buffer memory(Scratch::room(filters * depth) + tiling_.scratch_size());
  Scratch scratch(memory.data());
  const Image kernel = geometry_.kernel_image(scratch.take(filters * depth));
  kernels::transpose(weights, depth, filters, depth, kernel.data, filters);
  give_room(room);
  set_kernel(kernel, {0, kernel.count}, scratch.rest());
}

Index TiledConv::lone_channel_size() const {
  return tiling_.tiles() * tiling_.points() * tiling_.parts() * kernels::simd_lanes();
}

Index TiledConv::scratch_size() const {
  const Index lone =
      2 * Scratch::room(lone_channel_size()) + Scratch::room(geometry_.in.cells() * kernels::simd_lanes());
  return (geometry_.in.channels == 1 ? lone : block_size(geometry_.in.channels)) + block_size(geometry_.out.channels) +
         tiling_.scratch_size();
}

// One channel would fill one lane, so samples take the place of channels. The result is then transposed, to
// [samples][tiles][points][real, imaginary], so that the products read it densely.
void TiledConv::analyse_lone_channel(const Image& in, float* spectra, Scratch scratch) const {
  const Index lanes = kernels::simd_lanes();
  const Image across = Image::packed(scratch.take(geometry_.in.cells() * lanes), 1, in.height, in.width, lanes);
  for (Index y = 0; y < in.height; ++y) {
    if (in.column_stride == 1) {
      kernels::transpose(in.at(0, y, 0), in.sample_stride, in.count, in.width, across.at(0, y, 0), lanes);
    } else {
      kernels::copy({in.at(0, y, 0), 1, in.count, in.width, 1, 0, in.sample_stride, in.column_stride},
                    {across.at(0, y, 0), 1, in.count, in.width, 1, 0, 1, lanes});
    }
  }
  const Index point = tiling_.parts() * lanes;
  const Spectra in_lanes{scratch.take(lone_channel_size()), point, tiling_.points() * point, lanes};
  kernels::analyse(tiling_, Role::input, across.channel_range(0, in.count), {0, tiling_.tiles()}, in_lanes,
                   scratch.rest());
  const Index values = lone_channel_size() / lanes;
  kernels::transpose(in_lanes.data, lanes, values, in.count, spectra, values);
}

void TiledConv::for_each_block(const Image& in, Scratch scratch, const BlockUser& use) const {
  const Index tiles = tiling_.tiles();
  if (in.channels > 1) {
    const Spectra spectra = take_block(in.channels, scratch);
    const Index block = ceil_div(in.count * tiles, ceil_div(in.count * tiles, block_));
    for (Index first = 0; first < in.count * tiles; first += block) {
      const kernels::TileRange range{first, std::min(block, in.count * tiles - first)};
      kernels::analyse(tiling_, Role::input, in, range, spectra, scratch.rest());
      use(as_left(spectra), range, scratch);
    }
    return;
  }
  float* spectra = scratch.take(lone_channel_size());
  const Index tile_size = tiling_.points() * tiling_.parts();
  for (Index sample = 0; sample < in.count; sample += kernels::simd_lanes()) {
    const Index count = std::min(kernels::simd_lanes(), in.count - sample);
    analyse_lone_channel(in.samples(sample, count), spectra, scratch);
    for (Index first = 0; first < count * tiles; first += block_) {
      use({.data = spectra + first * tile_size, .row = tile_size, .imag = 1, .batch = tiling_.parts()},
          {sample * tiles + first, std::min(block_, count * tiles - first)}, scratch);
    }
  }
}

void TiledConv::apply(const kernels::Product::Left& block, kernels::TileRange range, Role role, const Image& out,
                      const kernels::Finish& finish, Scratch scratch) const {
  Spectra weights = weight_spectra(weights_);
  if (tiling_.complex() && geometry_.in.channels == 1 && role == Role::output) {
    weights.tile_stride = 0;
    weights.factors = block.data;
    kernels::synthesise(tiling_, role, weights, range, out, finish, scratch.rest());
    return;
  }
  const Spectra result = take_block(out.channels, scratch);
  kernels::multiply(
      {.rows = range.count,
       .depth = geometry_.in.channels,
       .columns = whole_vectors(out.channels),
       .batches = tiling_.points(),
       .complex = tiling_.complex(),
       .a = block,
       .b = {weights.data, weights.tile_stride, weights.panel_stride, weights.imag, weights.point_stride, true},
       .c = {result.data, result.tile_stride, result.imag, result.point_stride}});
  kernels::synthesise(tiling_, role, result, range, out, finish, scratch.rest());
}

void TiledConv::run(const Image& in, const Image& out, const kernels::Finish& finish, float* scratch) const {
  const auto use = [&](const kernels::Product::Left& block, kernels::TileRange range, Scratch rest) {
    apply(block, range, Role::output, out, finish, rest);
  };
  for_each_block(in, Scratch(scratch), std::cref(use));  // by reference, which spares an allocation
}

}  // namespace soundmark
