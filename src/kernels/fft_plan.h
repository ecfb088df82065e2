#pragma once

#include <vector>

#include "base/numbers.h"

namespace soundmark::kernels {

/// The factors and twiddles of a complex FFT of any size. Factors above 7 are slow: they get a plain DFT.
struct FftPlan {
  /// Joins `radix` transforms of `part` points each. The last level has a part of 1.
  struct Level {
    Index radix = 1;
    Index part = 1;
    std::vector<float> twiddles;  ///< [part][radix][real, imaginary]; on the last level, the radix's roots of unity
  };

  explicit FftPlan(Index points = 1);

  /// The floats of scratch that a transform needs.
  Index scratch_size() const;

  Index size;
  std::vector<Level> levels;
};

/// exp(-2 pi i k / n) for k from 0 to count - 1, as pairs of real and imaginary parts.
std::vector<float> roots_of_unity(Index n, Index count);

}  // namespace soundmark::kernels
