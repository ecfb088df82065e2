#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "dsp/front_end.h"
#include "model/model.h"
#include "runtime/plan.h"
#include "runtime/segmenter.h"

namespace soundmark {

/// The answer for a stretch of audio.
struct Scores {
  std::vector<double> probabilities;  ///< In the order of the labels. Equal when `silent`.
  std::vector<Index> segment_votes;   ///< How many segments, each on its own, chose each label.
  bool silent = false;                ///< All samples are zero, so there is no scene to name.
  bool repeated = false;              ///< The audio was shorter than a window, and was repeated to fill it.

  Index best() const;
};

std::vector<double> softmax(std::span<const float> logits);

/// Scores mono audio at the model's rate. Threads may share it. The scores of a window depend on nothing but its
/// samples: not on its neighbours, nor on the number of threads.
class Classifier {
 public:
  /// Gives `length` samples from `start`, repeating audio that is too short. They must last until the next call.
  using Source = std::function<std::span<const float>(Index start, Index length)>;

  /// `threads` must outlive the classifier. It uses them whenever they are not busy.
  Classifier(const Model& model, ThreadPool& threads);

  const FrontEndOptions& front_end() const { return front_end_.options(); }
  const std::vector<std::string>& labels() const { return labels_; }

  /// `window` has exactly front_end().window_samples().
  Scores score_window(std::span<const float> window) const;

  /// The mean over the windows that cover `samples`, leaving out silent ones.
  Scores score(Index samples, const Source& source) const;

 private:
  class Lease;
  void score_segments(const float* features, Index first, Index count, Buffer& memory, float* logits) const;
  Scores pool_segments(const float* logits) const;

  FrontEnd front_end_;
  Segmenter segmenter_;
  Index segments_;
  std::vector<std::string> labels_;
  Plan plan_;
  ThreadPool& threads_;
  mutable std::mutex mutex_;
  mutable std::vector<Buffer> spare_;  ///< Memory that is kept between calls.
};

}  // namespace soundmark
