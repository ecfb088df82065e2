// How the kernels share out an image. A thread keeps the same few channels while it walks over cells, so that what it
// needs for them, and what it sums, stay in registers. Neighbouring threads touch neighbouring memory.

#pragma once

#include <cuda_bf16.h>

#include <algorithm>
#include <type_traits>

#include "train/cuda/kernels.h"

namespace soundmark::cuda {

using Half = __nv_bfloat16;

constexpr int block_threads = 256;

/// Enough blocks to fill a large GPU, and few enough that their sums are cheap to join.
constexpr int most_blocks = 132 * 4;

__host__ __device__ inline int cells(const Dims& dims) { return dims.count * dims.height * dims.width; }

/// N values that are loaded or stored by one instruction.
template <class T, int N>
struct alignas(sizeof(T) * N) Pack {
  T values[N];
};

template <int N>
struct Floats {
  __device__ float& operator[](int i) { return values[i]; }
  __device__ float operator[](int i) const { return values[i]; }

  float values[N] = {};
};

struct Place {
  int sample;
  int y;
  int x;
};

__device__ inline Place place_of(int cell, const Dims& dims) {
  const auto row = static_cast<unsigned>(cell) / dims.width;
  const auto sample = row / dims.height;
  return {static_cast<int>(sample), static_cast<int>(row - sample * dims.height),
          static_cast<int>(cell - row * dims.width)};
}

__device__ inline int cell_at(const Dims& dims, int sample, int y, int x) {
  return (sample * dims.height + y) * dims.width + x;
}

/// One thread's N channels of images with `channels`.
template <int N>
struct Walker {
  __device__ explicit Walker(int image_channels)
      : channels(image_channels),
        channel(threadIdx.x * N),
        first(blockIdx.x * blockDim.y + threadIdx.y),
        step(gridDim.x * blockDim.y) {}

  __device__ Floats<N> load(const void* image, int cell) const {
    const auto pack =
        *reinterpret_cast<const Pack<Half, N>*>(static_cast<const Half*>(image) + cell * channels + channel);
    Floats<N> result;
#pragma unroll
    for (int i = 0; i < N; ++i) result[i] = __bfloat162float(pack.values[i]);
    return result;
  }

  __device__ void store(const Floats<N>& values, void* image, int cell) const {
    Pack<Half, N> pack;
#pragma unroll
    for (int i = 0; i < N; ++i) pack.values[i] = __float2bfloat16(values[i]);
    *reinterpret_cast<Pack<Half, N>*>(static_cast<Half*>(image) + cell * channels + channel) = pack;
  }

  /// Adds the block's total of `values` for each channel to sums[channel * stride]. All its threads must call this.
  __device__ void add_up(const Floats<N>& values, float* sums, int stride = 1) const {
    __shared__ float parts[block_threads * N];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < N; ++i) parts[threadIdx.y * channels + channel + i] = values[i];
    __syncthreads();
    for (int c = threadIdx.y * blockDim.x + threadIdx.x; c < channels; c += blockDim.x * blockDim.y) {
      float total = 0;
      for (unsigned row = 0; row < blockDim.y; ++row) total += parts[row * channels + c];
      atomicAdd(sums + c * stride, total);
    }
  }

  int channels;
  int channel;
  int first;
  int step;
};

/// Calls launch(width, blocks, threads) for walkers over `dims`, where `width` is their N as a type.
template <class Launch>
void launch_walkers(const Dims& dims, const Launch& launch) {
  const auto with = [&](auto width) {
    const dim3 threads(dims.channels / width, block_threads / (dims.channels / width));
    launch(width, std::clamp<int>(cells(dims) / (4 * threads.y), 1, most_blocks), threads);
  };
  dims.channels % 8 == 0 ? with(std::integral_constant<int, 8>()) : with(std::integral_constant<int, 1>());
}

/// The blocks that give each of `count` items a thread.
inline unsigned blocks_for(int64_t count) { return static_cast<unsigned>((count + block_threads - 1) / block_threads); }

__device__ inline int thread_number() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

__device__ inline float leaky(float value, float slope) { return value < 0 ? value * slope : value; }

}  // namespace soundmark::cuda
