#pragma once

#include <mutex>
#include <span>

#include "dsp/front_end.h"
#include "runtime/plan.h"
#include "runtime/segmenter.h"

namespace soundmark {

/// Takes a window of samples through a model's front end and network. Threads may share it, and it allocates nothing
/// once each has been through it.
class WindowNetwork {
 public:
  /// `threads` must outlive the network. It uses them whenever they are not busy.
  WindowNetwork(const Model& model, ThreadPool& threads);

  const FrontEndOptions& front_end() const { return front_end_.options(); }
  Index outputs() const { return outputs_; }

  /// Calls `take` with [segments][outputs], which it may change. Segments that are skipped as silent are left out.
  void run(std::span<const float> window, const std::function<void(std::span<float>)>& take) const;

 private:
  struct Workspace {
    Buffer results;
    std::vector<Buffer> lanes;  ///< One for each thread that shares the window's segments.
  };

  class Lease;
  Index segments() const { return segmenter_.count(); }
  void run_segments(const float* features, Index first, Index count, Buffer& memory, float* out) const;

  FrontEnd front_end_;
  Segmenter segmenter_;
  Index outputs_;
  Plan plan_;
  ThreadPool& threads_;
  mutable std::mutex mutex_;
  mutable std::vector<Workspace> spare_;  ///< Memory that is kept between calls.
};

}  // namespace soundmark
