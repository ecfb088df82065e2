// Each direction is two kernels: one sums over the batch, and the other applies the result.

#include "train/cuda/cells.cuh"

namespace soundmark::cuda {
namespace {

__host__ __device__ Dims pooled_dims(const Norm& norm) {
  return {norm.dims.count, norm.dims.height / norm.pool.height, norm.dims.width / norm.pool.width, norm.dims.channels};
}

__device__ int centre_cell(const Dims& dims) { return cell_at(dims, 0, dims.height / 2, dims.width / 2); }

/// A walker that knows what batch norm does to its channels.
template <int N>
struct NormWalker : Walker<N> {
  __device__ explicit NormWalker(const Norm& given) : Walker<N>(given.dims.channels), norm(given) {}

  __device__ void read_channels() {
#pragma unroll
    for (int i = 0; i < N; ++i) own[i] = norm.channels[this->channel + i];
  }

  __device__ Floats<N> before_activation(int cell, const Floats<N>& x) const {
    Floats<N> result = norm.addend ? this->load(norm.addend, cell) : Floats<N>();
#pragma unroll
    for (int i = 0; i < N; ++i) result[i] += x[i] * own[i].scale + own[i].shift;
    return result;
  }

  /// The gradient before the activation. It is zero for cells that no pool covers.
  template <bool Pooled>
  __device__ Floats<N> gradient_at(int cell, const Floats<N>& x, const void* gradient) const {
    int source = cell;
    if constexpr (Pooled) {
      const Dims pooled = pooled_dims(norm);
      const Place place = place_of(cell, norm.dims);
      const int y = place.y / norm.pool.height;
      const int column = place.x / norm.pool.width;
      if (y >= pooled.height || column >= pooled.width) return {};
      source = cell_at(pooled, place.sample, y, column);
    }
    const float share = Pooled ? 1.0F / static_cast<float>(norm.pool.height * norm.pool.width) : 1.0F;
    Floats<N> result = this->load(gradient, source);
    const Floats<N> before = before_activation(cell, x);
#pragma unroll
    for (int i = 0; i < N; ++i) result[i] *= before[i] > 0 ? share : share * norm.slope;
    return result;
  }

  const Norm& norm;
  NormChannel own[N];
};

template <int N>
__global__ void __launch_bounds__(block_threads) moments_kernel(const __grid_constant__ Norm norm, float* sums) {
  const Walker<N> walker(norm.dims.channels);
  const Floats<N> centre = walker.load(norm.x, centre_cell(norm.dims));
  Floats<N> sum;
  Floats<N> squares;
#pragma unroll 4
  for (int cell = walker.first; cell < cells(norm.dims); cell += walker.step) {
    const Floats<N> x = walker.load(norm.x, cell);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      sum[i] += x[i] - centre[i];
      squares[i] += (x[i] - centre[i]) * (x[i] - centre[i]);
    }
  }
  walker.add_up(sum, sums);
  walker.add_up(squares, sums + walker.channels);
}

template <int N, bool Pooled>
__global__ void __launch_bounds__(block_threads)
    forward_kernel(const __grid_constant__ Norm norm, const float* weight, const float* bias, float* running_mean,
                   float* running_var, const float* sums, void* __restrict__ out) {
  NormWalker<N> walker(norm);
  const Floats<N> centre = walker.load(norm.x, centre_cell(norm.dims));
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const int c = walker.channel + i;
    const Moments moments{centre[i], sums[c], sums[walker.channels + c], static_cast<float>(cells(norm.dims))};
    walker.own[i] = moments.normalise(weight[c], bias[c], norm.epsilon);
    if (walker.first > 0) continue;
    norm.channels[c] = walker.own[i];
    moments.update(running_mean[c], running_var[c]);
  }
  const Dims pooled = pooled_dims(norm);
  const Pair pool = Pooled ? norm.pool : Pair{};
  const float share = 1.0F / static_cast<float>(pool.height * pool.width);
  // Last to first, as the sums have just left the last cells in the cache.
#pragma unroll 2
  for (int cell = cells(pooled) - 1 - walker.first; cell >= 0; cell -= walker.step) {
    int corner = cell;
    if constexpr (Pooled) {
      const Place place = place_of(cell, pooled);
      corner = cell_at(norm.dims, place.sample, place.y * pool.height, place.x * pool.width);
    }
    Floats<N> result;
    for (int y = 0; y < pool.height; ++y) {
#pragma unroll 2
      for (int x = 0; x < pool.width; ++x) {
        const int source = corner + y * norm.dims.width + x;
        const Floats<N> before = walker.before_activation(source, walker.load(norm.x, source));
#pragma unroll
        for (int i = 0; i < N; ++i) result[i] += share * leaky(before[i], norm.slope);
      }
    }
    walker.store(result, out, cell);
  }
}

template <int N, bool Pooled>
__global__ void __launch_bounds__(block_threads)
    gradient_sums_kernel(const __grid_constant__ Norm norm, const void* gradient, float* sums) {
  NormWalker<N> walker(norm);
  walker.read_channels();
  Floats<N> sum;
  Floats<N> products;
#pragma unroll 2
  for (int cell = walker.first; cell < cells(norm.dims); cell += walker.step) {
    const Floats<N> x = walker.load(norm.x, cell);
    const Floats<N> g = walker.template gradient_at<Pooled>(cell, x, gradient);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      sum[i] += g[i];
      products[i] += g[i] * (x[i] - walker.own[i].mean);
    }
  }
  walker.add_up(sum, sums);
  walker.add_up(products, sums + walker.channels);
}

template <int N, bool Pooled>
__global__ void __launch_bounds__(block_threads)
    backward_kernel(const __grid_constant__ Norm norm, const void* gradient, const float* sums, float* weight_gradient,
                    float* bias_gradient, void* __restrict__ x_gradient, void* __restrict__ addend_gradient) {
  NormWalker<N> walker(norm);
  walker.read_channels();
  NormGradient own[N];
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const int c = walker.channel + i;
    own[i] = norm_gradient(walker.own[i], sums[c], sums[walker.channels + c], static_cast<float>(cells(norm.dims)));
    if (walker.first > 0) continue;
    weight_gradient[c] = own[i].weight;
    bias_gradient[c] = own[i].bias;
  }
  if (!x_gradient) return;
#pragma unroll 2
  for (int cell = cells(norm.dims) - 1 - walker.first; cell >= 0; cell -= walker.step) {
    Floats<N> x = walker.load(norm.x, cell);
    const Floats<N> g = walker.template gradient_at<Pooled>(cell, x, gradient);
#pragma unroll
    for (int i = 0; i < N; ++i) x[i] = g[i] * walker.own[i].scale + x[i] * own[i].slope + own[i].offset;
    walker.store(x, x_gradient, cell);
    if (addend_gradient) walker.store(g, addend_gradient, cell);
  }
}

bool is_pooled(const Norm& norm) { return norm.pool.height * norm.pool.width > 1; }

}  // namespace

void norm_forward(const Norm& norm, const float* weight, const float* bias, float* running_mean, float* running_var,
                  float* sums, void* out, cudaStream_t stream) {
  launch_walkers(norm.dims, [&](auto width, int blocks, dim3 threads) {
    constexpr int n = decltype(width)::value;
    moments_kernel<n><<<blocks, threads, 0, stream>>>(norm, sums);
    const auto forward = is_pooled(norm) ? forward_kernel<n, true> : forward_kernel<n, false>;
    forward<<<blocks, threads, 0, stream>>>(norm, weight, bias, running_mean, running_var, sums, out);
  });
}

void norm_backward(const Norm& norm, const void* gradient, float* sums, float* weight_gradient, float* bias_gradient,
                   void* x_gradient, void* addend_gradient, cudaStream_t stream) {
  launch_walkers(norm.dims, [&](auto width, int blocks, dim3 threads) {
    constexpr int n = decltype(width)::value;
    const auto add_up = is_pooled(norm) ? gradient_sums_kernel<n, true> : gradient_sums_kernel<n, false>;
    const auto backward = is_pooled(norm) ? backward_kernel<n, true> : backward_kernel<n, false>;
    add_up<<<blocks, threads, 0, stream>>>(norm, gradient, sums);
    backward<<<blocks, threads, 0, stream>>>(norm, gradient, sums, weight_gradient, bias_gradient, x_gradient,
                                             addend_gradient);
  });
}

}  // namespace soundmark::cuda
