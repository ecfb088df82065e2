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
  /// The same, with each thread's range in even parts of at least `least` items where it has as many.
  /// `work` also gets the thread's next part, which is empty after the last.
  void run_in_parts(Index least, bool backwards, const std::function<void(const Shard&, const Shard&)>& work) const;

 private:
  Index items_;
  Index size_;
};

/// Memory of the calling thread, which is valid until it asks again.
float* thread_scratch(Index size);

/// Sums that each shard takes apart.
class ShardSums {
 public:
  /// Their values are then undefined.
  void start(Index shards, Index size);
  void clear() const;
  float* of(Index shard) const { return sums_.data() + shard * size_; }
  /// Adds them up, in the place of the first shard's.
  float* total() const;

 private:
  Buffer sums_;
  Index shards_ = 0;
  Index size_ = 0;
};

}  // namespace soundmark
