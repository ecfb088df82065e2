#pragma once

#include <vector>

#include "kernels/norm.h"
#include "train/formulas.h"

namespace soundmark {

/// Both directions of one fused batch norm for one batch, over all threads.
class NormTraining {
 public:
  /// The images of `norm` must outlive this. Its scale and shift are set by `forward`.
  explicit NormTraining(const kernels::Norm& norm) : norm_(norm) {}

  void forward(const float* weight, const float* bias, float epsilon, float* running_mean, float* running_var,
               const kernels::Image& out);

  void backward(const kernels::Image& gradient, float* weight_gradient, float* bias_gradient,
                const kernels::Image& x_gradient, const kernels::Image& addend_gradient) const;

 private:
  kernels::Norm sample(Index n) const;

  kernels::Norm norm_;
  std::vector<NormChannel> channels_;
  std::vector<float> means_;
  std::vector<float> scales_;
  std::vector<float> shifts_;
};

}  // namespace soundmark
