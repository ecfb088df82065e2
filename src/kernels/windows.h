// Operations that slide a window over each channel on its own.

#pragma once

#include "kernels/image.h"

namespace soundmark::kernels {

/// out = leaky(in * weights + bias), with weights as [rows.size][columns.size][channels].
void depthwise(const Image& in, Slide rows, Slide columns, const float* weights, const float* bias, float slope,
               const Image& out);

/// An average counts padding as zeros; a maximum ignores it.
void pool(const Image& in, Slide rows, Slide columns, bool average, const Image& out);

/// Takes from each row its mean.
void centre_rows(const Image& in, const Image& out);

}  // namespace soundmark::kernels
