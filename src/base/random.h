#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "base/numbers.h"

namespace soundmark {

/// A stream of random numbers that is a function of its purpose and coordinates alone, such as ("crop", seed, step,
/// example). The distributions are our own because the standard library's differ from one implementation to another.
class Random {
 public:
  Random(std::string_view purpose, std::initializer_list<Index> coordinates);

  uint64_t bits();

  /// In [0, 1).
  double uniform();
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// In [0, count).
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  bool chance(double probability) { return uniform() < probability; }

  double normal();

  /// From Beta(alpha, alpha).
  double beta(double alpha);

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[below(i + 1)]);
  }

  template <class T>
  const T& pick(const std::vector<T>& items) {
    return items[below(std::ssize(items))];
  }

 private:
  double log_gamma_variate(double shape);

  uint64_t state_ = 0;
};

}  // namespace soundmark
