#include "train/cuda/cells.cuh"

namespace soundmark::cuda {
namespace {

__global__ void update_kernel(Update update, int count, const float* gradients, float* weights, float* means,
                              float* squares, Half* compute) {
  const int i = thread_number();
  if (i >= count) return;
  float weight = weights[i];
  float mean = means[i];
  float square = squares[i];
  apply_update(update, gradients[i], weight, mean, square);
  weights[i] = weight;
  means[i] = mean;
  squares[i] = square;
  if (compute) compute[i] = __float2bfloat16(weight);
}

__global__ void uniform_kernel(const int64_t* keys, uint32_t salt, int count, float* out) {
  const int i = thread_number();
  if (i < count) out[int64_t{blockIdx.y} * count + i] = keyed_uniform(keys[blockIdx.y], salt, i);
}

}  // namespace

void update(const Update& update, int64_t count, const float* gradients, float* weights, float* means, float* squares,
            void* compute, cudaStream_t stream) {
  update_kernel<<<blocks_for(count), block_threads, 0, stream>>>(update, static_cast<int>(count), gradients, weights,
                                                                 means, squares, static_cast<Half*>(compute));
}

void fill_uniform(const int64_t* keys, int examples, uint32_t salt, int count, float* out, cudaStream_t stream) {
  uniform_kernel<<<dim3(blocks_for(count), examples), block_threads, 0, stream>>>(keys, salt, count, out);
}

}  // namespace soundmark::cuda
