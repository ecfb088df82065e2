#pragma once

#include <memory>

#include "kernels/tiles.h"
#include "runtime/conv_geometry.h"

namespace soundmark {

/// The gradient of a convolution's sums, which is given in the pooled size if there are winners.
struct OutputGradient {
  kernels::Image image;  ///< Packed, and readable for one vector past its end.
  const float* winners = nullptr;
  Extent pool;
};

/// Both directions of one shape of convolution, over all threads. Weights and their gradient have PyTorch's layout.
/// It keeps memory between calls but no values, so layers of one shape share one.
class ConvTraining {
 public:
  virtual ~ConvTraining() = default;

  virtual void forward(const float* weights, const kernels::Image& in, const kernels::Image& out,
                       const kernels::Finish& finish) = 0;

  /// `in_gradient` is packed, or has no data if it is not wanted.
  virtual void backward(const float* weights, const kernels::Image& in, const OutputGradient& gradient,
                        float* weight_gradient, const kernels::Image& in_gradient) = 0;
};

/// Null if tiles would not be quicker, or cannot take that pool.
std::unique_ptr<ConvTraining> tiled_training(const ConvGeometry& geometry, Extent pool, Index batch);

/// These take no pool. The depthwise one takes 3 x 3 kernels only.
std::unique_ptr<ConvTraining> direct_training(const ConvGeometry& geometry);
std::unique_ptr<ConvTraining> depthwise_training(const ConvGeometry& geometry);

}  // namespace soundmark
