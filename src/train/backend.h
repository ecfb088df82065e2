#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/ops.h"
#include "train/device_choice.h"
#include "train/formulas.h"

namespace soundmark {

/// A convolution, then a maximum pool that does not overlap, then LeakyReLU.
struct ConvBlock {
  op::Conv conv;
  Extent pool;
  double slope = 1;
};

/// Batch norm, then a residual, then LeakyReLU, then an average pool that does not overlap.
struct NormBlock {
  double epsilon = 0;
  double slope = 1;
  Extent pool;
};

struct NormWeights {
  at::Tensor weight;
  at::Tensor bias;
  at::Tensor running_mean;
  at::Tensor running_var;
};

/// A convolution without a bias, then a norm block.
struct Unit {
  op::Conv conv;
  at::Tensor kernel;
  NormBlock norm;
  NormWeights weights;
  at::Tensor addend;
};

/// All trained values and what the optimiser keeps for them, each as one run of floats.
struct FlatState {
  at::Tensor weights;
  at::Tensor gradients;
  at::Tensor means;
  at::Tensor squares;
  at::Tensor compute;  ///< The weights in the backend's precision.
};

/// A layer's place among those that can run side by side. Layers of one lane run in order.
struct Turn {
  Index node = 0;
  Index lane = 0;
  std::vector<Index> awaits;  ///< Nodes of other lanes that must finish first.
  bool awaited = false;
};

/// The operations that the trainer runs on a device. This one composes them from plain ATen calls on the CPU, which is
/// what the tuned ones are tested against. Images are batch x channels x mels x frames, stored channels-last.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const { return "the CPU, without tuned kernels"; }
  virtual at::Device device() const { return at::kCPU; }
  virtual at::ScalarType precision() const { return at::kFloat; }

  /// How many bytes of features may stay on the device.
  virtual Index resident_bytes() const { return 0; }

  /// `bias` and `addend` may be undefined.
  virtual at::Tensor conv(const ConvBlock& block, const at::Tensor& x, const at::Tensor& weight,
                          const at::Tensor& bias);
  virtual at::Tensor norm(const NormBlock& block, const at::Tensor& x, const NormWeights& weights,
                          const at::Tensor& addend, bool training);
  /// Each unit takes the output of the one before it.
  virtual at::Tensor stack(std::span<const Unit> units, const at::Tensor& x, bool training);
  /// As op::CellDense.
  virtual at::Tensor mix_cells(const at::Tensor& x, const at::Tensor& weight);
  virtual at::Tensor pool(const op::Pool& pool, const at::Tensor& x);
  virtual at::Tensor dense(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias);

  /// Of two matrices of floats, with no gradient.
  virtual at::Tensor product(const at::Tensor& a, const at::Tensor& b) { return a.mm(b); }

  /// `keyed_uniform` as keys x count.
  virtual at::Tensor uniform(const at::Tensor& keys, Index salt, Index count);

  virtual void update(const Update& update, const FlatState& state);

  /// Runs a layer in its lane.
  virtual void take_turn(const Turn& /*turn*/, const std::function<void()>& layer) { layer(); }

  /// Runs `step`, which does the same work on the same tensors each time, and so may be replayed instead.
  virtual void repeat(const std::function<void()>& step) { step(); }
};

/// LeakyReLU by the quickest ATen call for its slope.
at::Tensor activate(const at::Tensor& x, double slope);

/// Throws Error if `choice` asks for a GPU that is not there. Processes on one machine take its GPUs in turn.
std::unique_ptr<Backend> make_backend(const DeviceChoice& choice, Index local_rank);

/// The tuned backends. The second is null, with the reason in `why_not`, where there is no GPU or no CUDA in the build.
std::unique_ptr<Backend> make_cpu_backend();
std::unique_ptr<Backend> make_cuda_backend(const DeviceChoice& choice, Index local_rank, std::string& why_not);

}  // namespace soundmark
