#include <ATen/Context.h>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGraph.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <fmt/format.h>

#include <map>

#include "train/backend.h"
#include "train/cuda/blocks.h"
#include "train/cuda/kernels.h"

namespace soundmark {
namespace {

/// ATen's own operations in single precision, one after another.
class PlainCudaBackend : public Backend {
 public:
  // CUDA graphs cannot be captured on the default stream.
  explicit PlainCudaBackend(c10::DeviceIndex index) : main_(c10::cuda::getStreamFromPool(false, index)) {
    at::globalContext().setBenchmarkCuDNN(true);
  }

  std::string name() const override { return card() + ", without tuned kernels"; }
  at::Device device() const override { return main_.current_device(); }

  Index resident_bytes() const override {
    size_t free = 0;
    size_t total = 0;
    C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
    return static_cast<Index>(free / 3);
  }

  at::Tensor uniform(const at::Tensor& keys, Index salt, Index count) override {
    at::Tensor out = at::empty({keys.size(0), count}, device());
    cuda::fill_uniform(keys.const_data_ptr<int64_t>(), static_cast<int>(keys.size(0)), salt, static_cast<int>(count),
                       out.data_ptr<float>(), c10::cuda::getCurrentCUDAStream());
    return out;
  }

  void update(const Update& update, const FlatState& state) override {
    cuda::update(update, state.weights.numel(), state.gradients.data_ptr<float>(), state.weights.data_ptr<float>(),
                 state.means.data_ptr<float>(), state.squares.data_ptr<float>(),
                 precision() == at::kFloat ? nullptr : state.compute.data_ptr(), c10::cuda::getCurrentCUDAStream());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
  }

 protected:
  std::string card() const {
    return fmt::format("GPU {} ({})", int{device().index()}, at::cuda::getDeviceProperties(device().index())->name);
  }
  c10::cuda::CUDAStream main_stream() const { return main_.current_stream(); }

 private:
  c10::cuda::CUDAStreamGuard main_;
};

/// Our kernels in bfloat16, with a stream for each lane, and the whole step replayed as one CUDA graph.
class CudaBackend : public PlainCudaBackend {
 public:
  explicit CudaBackend(c10::DeviceIndex index) : PlainCudaBackend(index), lanes_{main_stream()} {}

  std::string name() const override { return card(); }
  at::ScalarType precision() const override { return at::kBFloat16; }

  at::Tensor conv(const ConvBlock& block, const at::Tensor& x, const at::Tensor& weight,
                  const at::Tensor& bias) override {
    const at::Tensor out = cuda::conv_block(block, x, weight, bias);
    return out.defined() ? out : Backend::conv(block, x, weight, bias);
  }

  at::Tensor norm(const NormBlock& block, const at::Tensor& x, const NormWeights& weights, const at::Tensor& addend,
                  bool training) override {
    const at::Tensor out = training ? cuda::norm_block(block, x, weights, addend) : at::Tensor();
    return out.defined() ? out : Backend::norm(block, x, weights, addend, training);
  }

  at::Tensor pool(const op::Pool& pool, const at::Tensor& x) override {
    const at::Tensor out = cuda::pool(pool, x);
    return out.defined() ? out : Backend::pool(pool, x);
  }

  void take_turn(const Turn& turn, const std::function<void()>& layer) override {
    while (std::ssize(lanes_) <= turn.lane) lanes_.push_back(c10::cuda::getStreamFromPool(false, device().index()));
    const c10::cuda::CUDAStreamGuard guard(lanes_[turn.lane]);
    for (const Index node : turn.awaits) finished_[node].block(lanes_[turn.lane]);
    layer();
    if (turn.awaited) finished_[turn.node].record(lanes_[turn.lane]);
  }

  void repeat(const std::function<void()>& step) override {
    // The first runs let cuDNN choose its algorithms, which it cannot do during a capture.
    constexpr Index plain_runs = 2;
    if (++runs_ <= plain_runs) {
      step();
      return;
    }
    if (runs_ == plain_runs + 1) {
      C10_CUDA_CHECK(cudaDeviceSynchronize());
      c10::cuda::CUDACachingAllocator::emptyCache();
      // The loader's thread goes on using CUDA meanwhile.
      graph_.capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
      step();
      graph_.capture_end();
    }
    graph_.replay();
  }

 private:
  std::vector<c10::cuda::CUDAStream> lanes_;
  std::map<Index, at::cuda::CUDAEvent> finished_;
  at::cuda::CUDAGraph graph_;
  Index runs_ = 0;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const DeviceChoice& choice, Index local_rank, std::string& why_not) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess || count == 0) {
    why_not =
        fmt::format("no GPU can be used ({}); check nvidia-smi and CUDA_VISIBLE_DEVICES", cudaGetErrorString(status));
    return nullptr;
  }
  at::globalContext().lazyInitDevice(at::kCUDA);
  const auto index = static_cast<c10::DeviceIndex>(local_rank % count);
  // Cards before Ampere have no bfloat16.
  if (choice.plain || at::cuda::getDeviceProperties(index)->major < 8) return std::make_unique<PlainCudaBackend>(index);
  return std::make_unique<CudaBackend>(index);
}

}  // namespace soundmark
