#pragma once

#include "kernels/image.h"
#include "model/model.h"

namespace soundmark {

/// Cuts a window's features into the standardised segments that the network scores. Each channel's segments are spread
/// evenly over the window.
class Segmenter {
 public:
  explicit Segmenter(const Model& model);

  const FeatureLayout& layout() const { return layout_; }
  Index count() const { return count_; }

  /// Comes before any cutting.
  void standardise(float* features) const;
  /// Whether the first channel of a segment is digital silence.
  bool is_silent(const float* features, Index segment) const;
  /// Fills `out`, of mels x frames, with one channel of the segments from number `first` on.
  void cut(const float* features, Index channel, Index first, const kernels::Image& out) const;

 private:
  const float* start_of(const float* features, Index channel, Index segment) const;

  FeatureLayout layout_;
  Index count_;
  Index frames_;
  std::vector<float> silence_ceilings_;
  Tensor shift_;  ///< After the scale.
  Tensor scale_;
};

}  // namespace soundmark
