#include "kernels/fft_plan.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/targets.h"

namespace soundmark::kernels {
namespace {

void append_root(std::vector<float>& table, Index k, Index n) {
  const double angle = -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n);
  table.push_back(static_cast<float>(std::cos(angle)));
  table.push_back(static_cast<float>(std::sin(angle)));
}

/// The radices of `size` in rising order, none above `largest`: the fewest passes, and then the smallest butterflies.
std::vector<Index> factorise(Index size, Index largest) {
  std::vector<Index> best;
  for (const Index radix : {2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16}) {
    if (radix > largest || size % radix != 0) continue;
    std::vector<Index> radices = factorise(size / radix, radix);
    if (radices.empty() && radix != size) continue;
    radices.push_back(radix);
    if (best.empty() || radices.size() < best.size()) best = radices;
  }
  return best;
}

}  // namespace

std::vector<float> roots_of_unity(Index n, Index count) {
  std::vector<float> table;
  for (Index k = 0; k < count; ++k) append_root(table, k, n);
  return table;
}

FftPlan::FftPlan(Index points) : size(points) {
  Index rough = size;
  for (const Index prime : {2, 3, 5, 7}) {
    while (rough % prime == 0) rough /= prime;
  }
  std::vector<Index> radices = factorise(size / rough, 16);
  if (rough > 1 || radices.empty()) radices.push_back(rough);

  Index remaining = size;
  for (const Index radix : radices) {
    Level level{radix, remaining / radix, {}};
    if (level.part == 1) level.twiddles = roots_of_unity(radix, radix);
    for (Index i = 0; i < remaining && level.part > 1; ++i)
      append_root(level.twiddles, i / radix * (i % radix), remaining);
    remaining = level.part;
    levels.push_back(std::move(level));
  }
}

Index FftPlan::scratch_size() const {
  Index points = 0;
  for (const Level& level : levels) points += level.radix * (level.part + 1);
  return points * 2 * simd_lanes();
}

}  // namespace soundmark::kernels
