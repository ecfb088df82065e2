// A thread walks along a row with the 3 x 3 window in registers, so that each step loads one new column of it, or two.

#include "train/cuda/cells.cuh"

namespace soundmark::cuda {
namespace {

constexpr int n = 4;
using Values = Floats<n>;

/// The window of one thread in one image. Cells outside the image are zeros.
struct Window {
  __device__ Window(const Walker<n>& walker, const void* data, const Dims& shape, int sample, int top)
      : walker_(walker),
        data_(data),
        width_(shape.width),
        height_(shape.height),
        top_(top),
        corner_(cell_at(shape, sample, top, 0)) {}

  /// Moves one column on, so that `x` is the last. It loads without branching, so that loads can be issued early.
  __device__ void take(int x) {
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const bool inside = top_ + i >= 0 && top_ + i < height_ && x < width_;
      const Values loaded = walker_.load(data_, inside ? corner_ + i * width_ + x : 0);
      taps[3 * i] = taps[3 * i + 1];
      taps[3 * i + 1] = taps[3 * i + 2];
#pragma unroll
      for (int j = 0; j < n; ++j) taps[3 * i + 2][j] = inside ? loaded[j] : 0;
    }
  }

  /// Moves to the window of output column `x`, from that of the one before.
  template <int Stride>
  __device__ void advance(int x) {
    if (Stride == 2 || x == 0) take(x * Stride);
    take(x * Stride + 1);
  }

  Values taps[9];

 private:
  const Walker<n>& walker_;
  const void* data_;
  int width_;
  int height_;
  int top_;
  int corner_;
};

__device__ void load_weights(const Walker<n>& walker, const void* weights, bool turned, Values (&taps)[9]) {
#pragma unroll
  for (int i = 0; i < 9 * n; ++i) {
    const int at = (walker.channel + i / 9) * 9 + (turned ? 8 - i % 9 : i % 9);
    taps[i % 9][i / 9] = weights ? __bfloat162float(static_cast<const Half*>(weights)[at]) : 1.0F / 9;
  }
}

template <int Stride>
__global__ void __launch_bounds__(block_threads)
    forward_kernel(Depthwise conv, bool turned, const void* __restrict__ in, void* __restrict__ out) {
  const Walker<n> walker(conv.in.channels);
  Values weights[9];
  load_weights(walker, conv.weights, turned, weights);
  for (int row = walker.first; row < conv.out.count * conv.out.height; row += walker.step) {
    Window window(walker, in, conv.in, row / conv.out.height, row % conv.out.height * conv.stride.height - 1);
#pragma unroll 3
    for (int x = 0; x < conv.out.width; ++x) {
      window.advance<Stride>(x);
      Values sum;
#pragma unroll
      for (int i = 0; i < 9 * n; ++i) sum[i % n] += weights[i / n][i % n] * window.taps[i / n][i % n];
      walker.store(sum, out, row * conv.out.width + x);
    }
  }
}

template <int Stride>
__global__ void __launch_bounds__(block_threads)
    weight_gradient_kernel(Depthwise conv, const void* in, const void* gradient, float* sums) {
  const Walker<n> walker(conv.in.channels);
  Values own[9];
  for (int row = walker.first; row < conv.out.count * conv.out.height; row += walker.step) {
    Window window(walker, in, conv.in, row / conv.out.height, row % conv.out.height * conv.stride.height - 1);
#pragma unroll 3
    for (int x = 0; x < conv.out.width; ++x) {
      window.advance<Stride>(x);
      const Values given = walker.load(gradient, row * conv.out.width + x);
#pragma unroll
      for (int i = 0; i < 9 * n; ++i) own[i / n][i % n] += given[i % n] * window.taps[i / n][i % n];
    }
  }
#pragma unroll
  for (int tap = 0; tap < 9; ++tap) walker.add_up(own[tap], sums + tap, 9);
}

/// With a stride, each input cell gathers from the few output cells whose windows hold it.
__global__ void __launch_bounds__(block_threads)
    strided_gradient_kernel(Depthwise conv, const void* __restrict__ gradient, void* __restrict__ in_gradient) {
  const Walker<n> walker(conv.in.channels);
  Values weights[9];
  load_weights(walker, conv.weights, false, weights);
  const Pair odd{conv.stride.height - 1, conv.stride.width - 1};  // as a mask and as a shift, for strides of 1 and 2
  for (int row = walker.first; row < conv.in.count * conv.in.height; row += walker.step) {
    const int sample = row / conv.in.height;
    const int own_y = row % conv.in.height;
    for (int own_x = 0; own_x < conv.in.width; ++own_x) {
      Values sum;
#pragma unroll
      for (int tap = 0; tap < 9; ++tap) {
        const int y = own_y + 1 - tap / 3;
        const int x = own_x + 1 - tap % 3;
        if (y < 0 || x < 0 || (y & odd.height) != 0 || (x & odd.width) != 0) continue;
        if (y >> odd.height >= conv.out.height || x >> odd.width >= conv.out.width) continue;
        const Values given = walker.load(gradient, cell_at(conv.out, sample, y >> odd.height, x >> odd.width));
#pragma unroll
        for (int i = 0; i < n; ++i) sum[i] += weights[tap][i] * given[i];
      }
      walker.store(sum, in_gradient, row * conv.in.width + own_x);
    }
  }
}

dim3 threads_for(const Dims& dims) { return dim3(dims.channels / n, block_threads / (dims.channels / n)); }

int blocks_over_rows(const Dims& dims, int most) {
  const int rows = static_cast<int>(threads_for(dims).y);
  return std::min((dims.count * dims.height + rows - 1) / rows, most);
}

}  // namespace

void depthwise_forward(const Depthwise& conv, const void* in, void* out, cudaStream_t stream) {
  const auto kernel = conv.stride.width == 1 ? forward_kernel<1> : forward_kernel<2>;
  kernel<<<blocks_over_rows(conv.out, 4 * most_blocks), threads_for(conv.out), 0, stream>>>(conv, false, in, out);
}

void depthwise_backward(const Depthwise& conv, const void* in, const void* gradient, void* in_gradient,
                        float* weight_sums, cudaStream_t stream) {
  const dim3 threads = threads_for(conv.in);
  const auto to_weights = conv.stride.width == 1 ? weight_gradient_kernel<1> : weight_gradient_kernel<2>;
  if (conv.weights)
    to_weights<<<blocks_over_rows(conv.out, most_blocks), threads, 0, stream>>>(conv, in, gradient, weight_sums);
  const int blocks = blocks_over_rows(conv.in, 4 * most_blocks);
  if (conv.stride.height * conv.stride.width == 1) {
    forward_kernel<1><<<blocks, threads, 0, stream>>>(conv, true, gradient, in_gradient);
  } else {
    strided_gradient_kernel<<<blocks, threads, 0, stream>>>(conv, gradient, in_gradient);
  }
}

}  // namespace soundmark::cuda
