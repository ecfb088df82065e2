#pragma once

#include <vector>

#include "kernels/norm.h"
#include "train/cpu/shards.h"
#include "train/formulas.h"

namespace soundmark {

/// Both directions of one fused batch norm for one batch. Each measures all parts of the batch, then settles, and then
/// applies the result to them. Threads may take different parts at once, and images are those of the part.
///
/// Sums are taken for each sample and added in double precision, which keeps them exact and the same for any parts.
class NormTraining {
 public:
  /// The images of `norm` must outlive this. Its scale and shift are set by `settle`.
  explicit NormTraining(const kernels::Norm& norm);

  void measure(const Shard& part);
  void settle(const float* weight, const float* bias, float epsilon, float* running_mean, float* running_var);
  void apply(const Shard& part, const kernels::Image& out) const;

  void measure_gradient(const Shard& part, const kernels::Image& gradient);
  void settle_gradient(float* weight_gradient, float* bias_gradient);
  void apply_gradient(const Shard& part, const kernels::Image& gradient, const kernels::Image& x_gradient,
                      const kernels::Image& addend_gradient) const;

 private:
  kernels::Norm samples(Index first, Index count) const;
  const float* centre(Index sample) const;
  /// Two runs of sums, `room_` apart.
  float* cleared_sums(Index sample);

  kernels::Norm norm_;
  Index room_;
  std::vector<float> sums_;
  std::vector<NormChannel> channels_;
  std::vector<float> means_;
  std::vector<float> scales_;
  std::vector<float> shifts_;
  std::vector<float> slopes_;
  std::vector<float> offsets_;
};

}  // namespace soundmark
