#pragma once

#include <memory>

#include "kernels/tiles.h"
#include "runtime/conv_geometry.h"

namespace soundmark {

inline Shape pooled(Shape shape, Extent pool) {
  return {shape.channels, shape.height / pool.height, shape.width / pool.width};
}

/// The gradient of a convolution's sums, which is given in the pooled size if there are winners.
struct OutputGradient {
  kernels::Image image;  ///< Packed, and readable for one vector past its end.
  const float* winners = nullptr;
  Extent pool;
};

/// Both directions of one shape of convolution. Each is started once for a batch, whose parts the threads then take.
/// Weights and their gradient have PyTorch's layout. It keeps no values from one batch to the next, so layers of one
/// shape share one.
class ConvTraining {
 public:
  virtual ~ConvTraining() = default;
  /// The fewest samples that make a part worth while.
  virtual Index part_size() const = 0;

  virtual void start_forward(const float* weights) = 0;
  virtual void forward(const kernels::Image& in, const kernels::Image& out, const kernels::Finish& finish) const = 0;

  virtual void start_backward(const float* weights, Index shards, bool to_input) = 0;
  /// `in_gradient` is packed, or has no data if it is not wanted. A shard's parts must come one after another.
  virtual void backward(Index shard, const kernels::Image& in, const OutputGradient& gradient,
                        const kernels::Image& in_gradient) = 0;
  virtual void finish_backward(float* weight_gradient) = 0;
};

/// Null if tiles would not be quicker, or cannot take that pool.
std::unique_ptr<ConvTraining> tiled_training(const ConvGeometry& geometry, Extent pool, Index batch);

/// These take no pool. The depthwise one takes 3 x 3 kernels only.
std::unique_ptr<ConvTraining> direct_training(const ConvGeometry& geometry);
std::unique_ptr<ConvTraining> depthwise_training(const ConvGeometry& geometry);

}  // namespace soundmark
