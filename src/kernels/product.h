#pragma once

#include "base/numbers.h"

namespace soundmark::kernels {

/// Matrix products, real or complex: c = leaky(a b + bias + addend), `batches` times over. All strides are in floats.
///
/// The inner dimension is `runs` stretches of `depth` each, which lets a row of `a` be a patch of an image.
struct Product {
  /// Read one float at a time, so that any layout serves.
  struct Left {
    const float* data = nullptr;
    Index row = 0;
    Index depth = 1;
    Index run = 0;
    Index imag = 0;
    Index batch = 0;
  };

  /// In panels of `panel_width()` adjacent columns. Each row must be readable up to a whole number of vectors.
  struct Right {
    const float* data = nullptr;
    Index depth = 0;
    Index panel = 0;
    Index imag = 0;
    Index batch = 0;
    bool far = false;  ///< It is packed in the order of reading, and too large to wait in a near cache.
  };

  struct Result {
    float* data = nullptr;
    Index row = 0;
    Index imag = 0;
    Index batch = 0;
  };

  Index rows = 0;
  Index depth = 0;
  Index columns = 0;
  Index runs = 1;
  Index batches = 1;
  bool complex = false;
  Left a;
  Right b;
  Result c;
  const float* addend = nullptr;  ///< Laid out like c, which it may be.
  const float* bias = nullptr;    ///< One for each column. Real products only, like the slope.
  float slope = 1;
};

/// The columns in a panel of the right operand.
Index panel_width(bool complex);

void multiply(const Product& product);

}  // namespace soundmark::kernels
