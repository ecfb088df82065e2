// The backward passes of activations, pools and depthwise convolutions. Sums are added to what is there.

#pragma once

#include "kernels/image.h"

namespace soundmark::kernels {

/// out = gradient, times `slope` where `activated` is not positive. `sums` gains its total for each channel.
void leaky_gradient(const Image& gradient, const Image& activated, float slope, const Image& out, float* sums);

/// Fills `out` with zeros, except that each cell of `pooled` goes to the place in its pool that `winners` names. They
/// are laid out like `pooled`. Without them it goes to the first place, which spreads a strided gradient out.
void unpool(const Image& pooled, const float* winners, Index pool_height, Index pool_width, const Image& out);

/// Adds the gradient of a 3 x 3 depthwise convolution's weights to `sums`, which is [3][3][channels].
void depthwise_weight_gradient(const Image& in, Slide rows, Slide columns, const Image& gradient, float* sums);

}  // namespace soundmark::kernels
