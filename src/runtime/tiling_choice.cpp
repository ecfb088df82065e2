#include "runtime/tiling_choice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "kernels/targets.h"

namespace soundmark {
namespace {

using kernels::AxisTiling;
using kernels::Transform;

// A core that does two vector multiply-adds a cycle. benchmarks/convolutions.cpp sets the estimates beside real times.
constexpr double near_cache_bytes = 800e3;
constexpr double cycles_per_spilled_byte = 1.0 / 40;
constexpr double cycles_per_weight_byte = 1.0 / 12;

/// Sizes of at most two passes, except for the first few, which take one.
constexpr std::array<Index, 22> fourier_sizes = {8,  10, 12, 16, 18, 20, 24, 28, 30, 32, 36,
                                                 40, 42, 48, 50, 54, 56, 60, 64, 72, 80, 96};
constexpr std::array<Index, 3> winograd_sizes = {4, 6, 8};

std::optional<AxisTiling> tile_axis(Transform transform, Index size, kernels::Slide slide, Index length, Index pool) {
  const Index needed = length / pool * pool;
  // A circular convolution may wrap around into zeros, so one tile needs room for only the larger pad.
  if (transform == Transform::fourier && size >= length + slide.size - 1 - slide.pad && size >= slide.size) {
    return AxisTiling{size, slide.size, slide.pad, needed, 1};
  }
  Index step = size - slide.size + 1;
  if (transform == Transform::fourier) {
    step = step / pool * pool;
  } else if (slide.size < 2 || step < 2 || (step % pool != 0 && step < needed)) {
    return std::nullopt;
  }
  if (step < 1) return std::nullopt;
  return AxisTiling{size, slide.size, slide.pad, step, ceil_div(needed, step)};
}

double fft_cycles(double size) { return 25 + size * (size <= 16 ? 3.2 : 6.0); }

/// For one vector of channels of one tile, of which `rows` rows hold cells.
double transform_cycles(const TilingChoice& choice, double rows) {
  const auto height = static_cast<double>(choice.rows.size);
  const auto width = static_cast<double>(choice.columns.size);
  if (choice.transform == Transform::winograd) return 60 + height * width * 3;
  return rows / 2 * (fft_cycles(width) + 5 * width) + (width / 2 + 1) * fft_cycles(height);
}

/// Sets the block size of `choice` and its cost.
void estimate(const ConvGeometry& geometry, Index batch, TilingChoice& choice) {
  const Index lanes = kernels::simd_lanes();
  const bool complex = choice.transform == Transform::fourier;
  const double parts = complex ? 2 : 1;
  const auto points =
      static_cast<double>(choice.rows.size * (complex ? choice.columns.size / 2 + 1 : choice.columns.size));
  const Index tiles = choice.rows.tiles * choice.columns.tiles;
  const auto inputs = static_cast<double>(geometry.in.channels);
  const auto out_vectors = static_cast<double>(ceil_div(geometry.out.channels, lanes));
  // A single channel is transformed with samples in the lanes.
  const double in_vectors = geometry.in.channels == 1 ? 1.5 / static_cast<double>(std::min(batch, lanes))
                                                      : static_cast<double>(ceil_div(geometry.in.channels, lanes));
  const double point_bytes = points * parts * static_cast<double>(lanes * Index{sizeof(float)});
  const double weight_bytes = point_bytes * inputs * out_vectors;
  const double tile_bytes = point_bytes * (in_vectors + out_vectors);
  const double transforms =
      in_vectors * transform_cycles(choice, static_cast<double>(std::min(choice.rows.size, geometry.in.height))) +
      out_vectors * transform_cycles(choice, static_cast<double>(choice.rows.step));

  choice.cycles = HUGE_VAL;
  for (const Index most : {1, 2, 3, 4, 6, 12, 18, 24, 36, 48, 72}) {
    const Index blocks = ceil_div(batch * tiles, most);
    const Index block = ceil_div(batch * tiles, blocks);
    const auto rows = static_cast<double>(block);
    // Few rows cannot hide the latency of a multiply-add, or the loading of weights.
    const double row_cycles =
        std::max(parts * parts * out_vectors / 2, 4 * parts / rows) * (1 + 0.6 / std::min(rows, 12.0));
    const double products = points * (inputs * row_cycles + parts * out_vectors + 3 / rows);
    const double held = rows * tile_bytes + (complex ? point_bytes : 0);
    const auto spilled = [](double bytes) { return std::clamp(bytes / near_cache_bytes - 0.7, 0.0, 1.0); };
    const double traffic = (2 * tile_bytes * spilled(held + std::min(weight_bytes, held) / 2) +
                            weight_bytes / rows * spilled(held + weight_bytes)) *
                           cycles_per_spilled_byte;
    // With one channel, the FFT reads the weights itself, and only they and one tile's rows must stay near.
    const double fused = 3 * points * out_vectors + (weight_bytes + 2 * point_bytes) *
                                                        spilled(weight_bytes + point_bytes) * cycles_per_spilled_byte;
    const double cycles =
        static_cast<double>(tiles) * (transforms + (complex && inputs == 1 ? fused : products + traffic)) +
        weight_bytes * cycles_per_weight_byte / static_cast<double>(batch);
    if (cycles < choice.cycles) {
      choice.cycles = cycles;
      choice.block = block;
    }
  }
}

double direct_cycles(const ConvGeometry& geometry) {
  const auto vectors = static_cast<double>(ceil_div(geometry.out.channels, kernels::simd_lanes()));
  const auto depth = static_cast<double>(geometry.taps() * geometry.in.channels);
  return static_cast<double>(geometry.out.cells()) * (depth * std::max(0.55 * vectors, 0.7) + 4 * vectors);
}

}  // namespace

std::vector<TilingChoice> tiling_choices(const ConvGeometry& geometry, Extent pool, Index batch) {
  std::vector<TilingChoice> choices;
  if (geometry.is_strided() || geometry.is_pointwise()) return choices;
  const auto try_sizes = [&](Transform transform, std::span<const Index> sizes) {
    for (const Index height : sizes) {
      for (const Index width : sizes) {
        const auto rows = tile_axis(transform, height, geometry.rows, geometry.in.height, pool.height);
        const auto columns = tile_axis(transform, width, geometry.columns, geometry.in.width, pool.width);
        if (rows && columns) estimate(geometry, batch, choices.emplace_back(transform, *rows, *columns));
      }
    }
  };
  try_sizes(Transform::winograd, winograd_sizes);
  try_sizes(Transform::fourier, fourier_sizes);
  std::ranges::stable_sort(choices, {}, &TilingChoice::cycles);
  return choices;
}

std::optional<TilingChoice> choose_tiling(const ConvGeometry& geometry, Extent pool, Index batch) {
  const std::vector<TilingChoice> choices = tiling_choices(geometry, pool, batch);
  if (choices.empty() || choices[0].cycles >= direct_cycles(geometry)) return std::nullopt;
  return choices[0];
}

}  // namespace soundmark
