#pragma once

#include <deque>
#include <vector>

#include "base/numbers.h"

namespace soundmark {

/// Finds the sequence of classes with the most evidence, less a cost for each change (Viterbi's algorithm), and gives
/// it out piece by piece: as soon as no later evidence could alter a step, or when it is `lag` steps old.
class Smoother {
 public:
  Smoother(double switch_cost, Index lag) : switch_cost_(switch_cost), lag_(lag) {}

  /// Takes a step's evidence for each class. Returns the classes of the oldest steps that are now decided.
  std::vector<Index> push(std::vector<float> evidence);

  /// Decides all that is left, and starts anew.
  std::vector<Index> finish();

 private:
  /// The best path, and how many of its first steps all other classes' best paths share.
  std::pair<std::vector<Index>, Index> search() const;
  std::vector<Index> decide(std::vector<Index> path, Index steps);

  double switch_cost_;
  Index lag_;
  Index last_ = -1;  ///< The class of the last decided step.
  std::deque<std::vector<float>> open_;
};

}  // namespace soundmark
