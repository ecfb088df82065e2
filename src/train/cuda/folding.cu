// The moves of space to depth. A folded cell's channels are [fold rows][fold columns][channels], padded with zeros to a
// multiple of eight; the folded filters are [phase rows][phase columns][filters].

#include "train/cuda/cells.cuh"

namespace soundmark::cuda {
namespace {

/// Which of a folded cell's input cells, and which of its channels, a folded channel is. Padding has a y past the fold.
struct Part {
  __device__ Part(const Folding& f, int folded_channel)
      : channel(folded_channel % f.in.channels),
        y(folded_channel / f.in.channels / f.fold.width),
        x(folded_channel / f.in.channels % f.fold.width) {}

  int channel;
  int y;
  int x;
};

/// Where the value at `y`, `x` and `channel` of an unfolded plane lies in the folded image or kernel `dims`.
__device__ int folded_index(const Folding& f, const Dims& dims, int sample, int y, int x, int channel) {
  const int part = y % f.fold.height * f.fold.width + x % f.fold.width;
  return cell_at(dims, sample, y / f.fold.height, x / f.fold.width) * dims.channels + part * f.in.channels + channel;
}

__device__ bool is_inside(const Dims& dims, int y, int x) {
  return y >= 0 && y < dims.height && x >= 0 && x < dims.width;
}

/// A thread writes eight folded channels, which it reads in runs of N.
template <int N>
__global__ void fold_input_kernel(Folding f, const Half* in, Half* folded) {
  const int packs = f.folded_in.channels / 8;
  const int i = thread_number();
  if (i >= cells(f.folded_in) * packs) return;
  const Place place = place_of(i / packs, f.folded_in);
  Pack<Pack<Half, N>, 8 / N> result = {};
#pragma unroll
  for (int run = 0; run < 8 / N; ++run) {
    const Part part(f, i % packs * 8 + run * N);
    const int y = place.y * f.fold.height + part.y - f.pad.height;
    const int x = place.x * f.fold.width + part.x - f.pad.width;
    if (part.y >= f.fold.height || !is_inside(f.in, y, x)) continue;
    result.values[run] =
        *reinterpret_cast<const Pack<Half, N>*>(in + cell_at(f.in, place.sample, y, x) * f.in.channels + part.channel);
  }
  reinterpret_cast<decltype(result)*>(folded)[i] = result;
}

template <int N>
__global__ void unfold_input_kernel(Folding f, const Half* folded, Half* in) {
  const int packs = f.in.channels / N;
  const int i = thread_number();
  if (i >= cells(f.in) * packs) return;
  const Place place = place_of(i / packs, f.in);
  const int y = place.y + f.pad.height;
  const int x = place.x + f.pad.width;
  Pack<Half, N> result = {};
  if (is_inside(f.folded_in, y / f.fold.height, x / f.fold.width)) {
    result = *reinterpret_cast<const Pack<Half, N>*>(folded +
                                                     folded_index(f, f.folded_in, place.sample, y, x, i % packs * N));
  }
  reinterpret_cast<Pack<Half, N>*>(in)[i] = result;
}

__global__ void fold_weights_kernel(Folding f, const Half* weights, Half* folded) {
  const int i = thread_number();
  if (i >= cells(f.folded_weights) * f.folded_weights.channels) return;
  const Place place = place_of(i / f.folded_weights.channels, f.folded_weights);
  const Part part(f, i % f.folded_weights.channels);
  const int phase = place.sample / f.weights.count;
  const int y = place.y * f.fold.height + part.y - phase / f.phases.width * f.stride.height;
  const int x = place.x * f.fold.width + part.x - phase % f.phases.width * f.stride.width;
  const bool real = part.y < f.fold.height && is_inside(f.weights, y, x);
  folded[i] = real ? weights[cell_at(f.weights, place.sample % f.weights.count, y, x) * f.in.channels + part.channel]
                   : Half(0.0F);
}

/// Each weight stands once in each phase.
__global__ void unfold_weights_kernel(Folding f, const Half* folded, Half* weights) {
  const int i = thread_number();
  if (i >= cells(f.weights) * f.in.channels) return;
  const Place place = place_of(i / f.in.channels, f.weights);
  float sum = 0;
  for (int phase = 0; phase < f.phases.height * f.phases.width; ++phase) {
    const int y = place.y + phase / f.phases.width * f.stride.height;
    const int x = place.x + phase % f.phases.width * f.stride.width;
    sum += __bfloat162float(
        folded[folded_index(f, f.folded_weights, phase * f.weights.count + place.sample, y, x, i % f.in.channels)]);
  }
  weights[i] = __float2bfloat16(sum);
}

void launch(void (*kernel)(Folding, const Half*, Half*), const Dims& dims, int per_thread, const Folding& folding,
            const void* from, void* to, cudaStream_t stream) {
  kernel<<<blocks_for(int64_t{cells(dims)} * dims.channels / per_thread), block_threads, 0, stream>>>(
      folding, static_cast<const Half*>(from), static_cast<Half*>(to));
}

}  // namespace

void fold_input(const Folding& folding, const void* in, void* folded, cudaStream_t stream) {
  launch(folding.in.channels % 8 == 0 ? fold_input_kernel<8> : fold_input_kernel<1>, folding.folded_in, 8, folding, in,
         folded, stream);
}

void unfold_input_gradient(const Folding& folding, const void* folded, void* in, cudaStream_t stream) {
  const bool wide = folding.in.channels % 8 == 0;
  launch(wide ? unfold_input_kernel<8> : unfold_input_kernel<1>, folding.in, wide ? 8 : 1, folding, folded, in, stream);
}

void fold_weights(const Folding& folding, const void* weights, void* folded, cudaStream_t stream) {
  launch(fold_weights_kernel, folding.folded_weights, 1, folding, weights, folded, stream);
}

void unfold_weight_gradient(const Folding& folding, const void* folded, void* weights, cudaStream_t stream) {
  launch(unfold_weights_kernel, folding.weights, 1, folding, folded, weights, stream);
}

}  // namespace soundmark::cuda
