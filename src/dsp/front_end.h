#pragma once

#include <span>
#include <vector>

#include "base/buffer.h"
#include "dsp/front_end_options.h"

namespace soundmark {

/// Turns samples into log-mel features, for training and prediction alike. Threads may share it.
class FrontEnd {
 public:
  explicit FrontEnd(FrontEndOptions options);

  const FrontEndOptions& options() const { return options_; }

  /// Fills `features` as `options().layout(samples.size())` describes. They are not yet standardised.
  void compute(std::span<const float> samples, float* features, Buffer& scratch) const;

 private:
  struct Resolution {
    kernels::StftPlan stft;
    std::vector<kernels::MelBand> bands;
  };

  FrontEndOptions options_;
  std::vector<Resolution> resolutions_;
};

}  // namespace soundmark
