// Our CUDA kernels. Images are packed, channels last, in bfloat16; sums and batch norm's weights are floats.
// Sums must be zero beforehand. A tensor has fewer than 2^31 values.

#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "train/formulas.h"

namespace soundmark::cuda {

/// The most channels that the kernels which sum over a batch can take.
constexpr int most_channels = 2048;

/// Whether they can take `channels`: a thread takes eight if it can, and a block must span them all.
constexpr bool fits_a_block(int64_t channels) {
  return channels <= (channels % 8 == 0 ? most_channels : most_channels / 8);
}

struct Dims {
  int count;
  int height;
  int width;
  int channels;
};

struct Pair {
  int height = 1;
  int width = 1;
};

/// `compute` gets the new weights in bfloat16, unless it is null.
void update(const Update& update, int64_t count, const float* gradients, float* weights, float* means, float* squares,
            void* compute, cudaStream_t stream);

void fill_uniform(const int64_t* keys, int examples, uint32_t salt, int count, float* out, cudaStream_t stream);

/// out = average pool of leaky(batch norm of x + addend).
struct Norm {
  Dims dims;
  Pair pool;
  float slope;
  float epsilon;
  const void* x;
  const void* addend;     ///< May be null.
  NormChannel* channels;  ///< Written by the forward pass, and read by the backward pass.
};

/// `sums` is 2 x channels.
void norm_forward(const Norm& norm, const float* weight, const float* bias, float* running_mean, float* running_var,
                  float* sums, void* out, cudaStream_t stream);
void norm_backward(const Norm& norm, const void* gradient, float* sums, float* weight_gradient, float* bias_gradient,
                   void* x_gradient, void* addend_gradient, cudaStream_t stream);

/// A 3 x 3 convolution of each channel, padded by one, with weights as channels x 9. Channels are a multiple of 8.
struct Depthwise {
  Dims in;
  Dims out;
  Pair stride;
  const void* weights;  ///< Null for an average pool.
};

void depthwise_forward(const Depthwise& conv, const void* in, void* out, cudaStream_t stream);
/// `weight_sums` is not used without weights.
void depthwise_backward(const Depthwise& conv, const void* in, const void* gradient, void* in_gradient,
                        float* weight_sums, cudaStream_t stream);

/// Space to depth. cuDNN is slow with few channels, so each `fold` of input cells becomes the channels of one cell, and
/// the `phases` of output cells that belong to it become extra filters. With weights gathered from the real ones, a
/// convolution without padding or stride then computes the same sums.
struct Folding {
  Dims in;
  Dims weights;  ///< filters x rows x columns x channels
  Pair pad;
  Pair stride;
  Pair fold;
  Pair phases;
  Dims folded_in;
  Dims folded_weights;
  Dims folded_out;
};

void fold_input(const Folding& folding, const void* in, void* folded, cudaStream_t stream);
void unfold_input_gradient(const Folding& folding, const void* folded, void* in, cudaStream_t stream);
void fold_weights(const Folding& folding, const void* weights, void* folded, cudaStream_t stream);
void unfold_weight_gradient(const Folding& folding, const void* folded, void* weights, cudaStream_t stream);

/// out = leaky(maximum pool of a convolution's sums + bias), from sums in phases.
struct Finish {
  Dims sums;
  Pair phases;
  Pair pool;
  Dims out;
  float slope;
};

/// `bias` may be null. `winners` has a byte for each value of `out`.
void finish_forward(const Finish& finish, const void* sums, const void* bias, void* out, uint8_t* winners,
                    cudaStream_t stream);

/// Writes only those cells of `sums_gradient` that a pool covers.
void finish_backward(const Finish& finish, const void* gradient, const void* out, const uint8_t* winners,
                     void* sums_gradient, float* bias_sums, cudaStream_t stream);

}  // namespace soundmark::cuda
