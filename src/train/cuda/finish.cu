#include "train/cuda/cells.cuh"

namespace soundmark::cuda {
namespace {

/// Calls visit(place in the pool, cell) for each cell of the sums that an output cell pools. Each phase of a folded
/// cell counts as a cell.
template <class Visit>
__device__ void for_each_pooled(const Finish& f, int cell, const Visit& visit) {
  const Place place = place_of(cell, f.out);
  for (int i = 0; i < f.pool.height; ++i) {
    const unsigned y = place.y * f.pool.height + i;
    const unsigned row = y / f.phases.height;
    for (int j = 0; j < f.pool.width; ++j) {
      const unsigned x = place.x * f.pool.width + j;
      const unsigned column = x / f.phases.width;
      const int phase = (y - row * f.phases.height) * f.phases.width + x - column * f.phases.width;
      visit(i * f.pool.width + j,
            cell_at(f.sums, place.sample, row, column) * f.phases.height * f.phases.width + phase);
    }
  }
}

template <int N>
__global__ void __launch_bounds__(block_threads)
    forward_kernel(Finish f, const void* sums, const void* bias, void* out, uint8_t* winners) {
  const Walker<N> walker(f.out.channels);
  const Floats<N> shift = bias ? walker.load(bias, 0) : Floats<N>();
  for (int cell = walker.first; cell < cells(f.out); cell += walker.step) {
    Floats<N> best;
    Pack<uint8_t, N> winner = {};
    for_each_pooled(f, cell, [&](int place, int source) {
      const Floats<N> value = walker.load(sums, source);
#pragma unroll
      for (int i = 0; i < N; ++i) {
        if (place > 0 && value[i] <= best[i]) continue;
        best[i] = value[i];
        winner.values[i] = place;
      }
    });
#pragma unroll
    for (int i = 0; i < N; ++i) best[i] = leaky(best[i] + shift[i], f.slope);
    walker.store(best, out, cell);
    *reinterpret_cast<Pack<uint8_t, N>*>(winners + cell * walker.channels + walker.channel) = winner;
  }
}

template <int N>
__global__ void __launch_bounds__(block_threads)
    backward_kernel(Finish f, const void* gradient, const void* out, const uint8_t* winners, void* sums_gradient,
                    float* bias_sums) {
  const Walker<N> walker(f.out.channels);
  Floats<N> total;
  for (int cell = walker.first; cell < cells(f.out); cell += walker.step) {
    Floats<N> given = walker.load(gradient, cell);
    const Floats<N> activated = walker.load(out, cell);
    const auto winner = *reinterpret_cast<const Pack<uint8_t, N>*>(winners + cell * walker.channels + walker.channel);
#pragma unroll
    for (int i = 0; i < N; ++i) total[i] += given[i] *= activated[i] > 0 ? 1 : f.slope;
    for_each_pooled(f, cell, [&](int place, int target) {
      Floats<N> own;
#pragma unroll
      for (int i = 0; i < N; ++i) own[i] = winner.values[i] == place ? given[i] : 0;
      walker.store(own, sums_gradient, target);
    });
  }
  walker.add_up(total, bias_sums);
}

}  // namespace

void finish_forward(const Finish& finish, const void* sums, const void* bias, void* out, uint8_t* winners,
                    cudaStream_t stream) {
  launch_walkers(finish.out, [&](auto width, int blocks, dim3 threads) {
    forward_kernel<decltype(width)::value><<<4 * blocks, threads, 0, stream>>>(finish, sums, bias, out, winners);
  });
}

void finish_backward(const Finish& finish, const void* gradient, const void* out, const uint8_t* winners,
                     void* sums_gradient, float* bias_sums, cudaStream_t stream) {
  launch_walkers(finish.out, [&](auto width, int blocks, dim3 threads) {
    backward_kernel<decltype(width)::value>
        <<<blocks, threads, 0, stream>>>(finish, gradient, out, winners, sums_gradient, bias_sums);
  });
}

}  // namespace soundmark::cuda
