#pragma once

#include <algorithm>
#include <functional>

#include "base/buffer.h"

namespace soundmark {

/// One thread's part of a range.
struct Shard {
  Index number;
  Index first;
  Index count;
};

/// Splits work evenly over LibTorch's own threads, so that two pools never compete.
class Shards {
 public:
  explicit Shards(Index items);

  Index size() const { return size_; }
  void run(const std::function<void(const Shard&)>& work) const;

 private:
  Index items_;
  Index size_;
};

/// Memory of the calling thread, which is valid until it asks again.
float* thread_scratch(Index size);

/// Adds each of `count` runs of `size` floats, `size` apart, to the first.
void sum_runs(float* runs, Index count, Index size);

}  // namespace soundmark
