#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/thread_pool.h"
#include "kernels/image.h"
#include "model/freeze.h"

namespace soundmark {

/// A network made ready to run: fused steps with packed weights, and a place in one block of memory for each value.
/// It does not change once built, so threads may share it, each with memory of its own.
class Plan {
 public:
  /// Where a value lies in the memory.
  struct Value {
    Index offset = 0;
    kernels::Image layout;
    Index channel_stride = 1;  ///< Only the input's may be more, and then no step reads it whole.
  };

  /// One run over `count` samples.
  struct Run {
    kernels::Image operator[](Index value) const;

    const Plan* plan;
    float* memory;
    Index count;
    float* scratch;
  };

  struct Step {
    std::string name;
    std::function<void(const Run&)> run;
  };

  /// Takes up to `batch` samples at a time. `threads` pack the weights.
  Plan(const Frozen& network, Index batch, ThreadPool& threads);

  Index batch() const { return batch_; }

  /// The floats of memory that a run needs.
  Index memory_size() const { return values_size_ + scratch_size_; }

  /// Starts a run: fill each channel of `input`, call `execute`, and read `logits`.
  Run start(float* memory, Index count) const { return {this, memory, count, memory + values_size_}; }
  kernels::Image input(const Run& run, Index channel) const;
  void execute(const Run& run) const;
  kernels::Image logits(const Run& run) const { return run[output_]; }

  const std::vector<Step>& steps() const { return steps_; }

 private:
  friend class Planner;

  Index batch_;
  std::vector<Value> values_;
  std::vector<Step> steps_;
  Buffer weights_;  ///< Those of all convolutions, in one piece so that they get huge pages.
  Index output_ = 0;
  Index values_size_ = 0;
  Index scratch_size_ = 0;
};

}  // namespace soundmark
