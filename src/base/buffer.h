#pragma once

#include <cstdlib>
#include <memory>
#include <span>

#include "base/numbers.h"

namespace soundmark {

/// Floats that start on a cache line. The memory is not cleared.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) { grow(size); }

  /// Makes room for at least `size` floats and returns it. The content is lost if the buffer has to grow.
  float* grow(Index size);

  float* data() const { return data_.get(); }
  Index size() const { return data_ ? size_ : 0; }

 private:
  struct Free {
    void operator()(float* data) const { std::free(data); }
  };
  std::unique_ptr<float, Free> data_;
  Index size_ = 0;
};

/// Deals out consecutive pieces of scratch memory, each starting on a cache line.
class Scratch {
 public:
  explicit Scratch(float* memory) : next_(memory) {}

  /// What a piece of `size` floats takes up.
  static constexpr Index room(Index size) { return round_up(size, 16); }

  float* take(Index size) {
    next_ += room(size);
    return next_ - room(size);
  }
  float* rest() const { return next_; }

 private:
  float* next_;
};

}  // namespace soundmark
