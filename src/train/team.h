#pragma once

#include <span>

#include "base/numbers.h"

namespace soundmark {

/// The processes that work together: the ranks of an MPI job, or just this one. All must make the same calls.
class Team {
 public:
  /// This process alone.
  Team() = default;

  /// Joins the MPI job that started this process, if one did. Call it once.
  static Team launched();

  /// Leaves the job. A process that ends without this brings the job down, which is right after an error.
  void finish() const;

  Index rank() const { return rank_; }
  Index size() const { return size_; }
  bool leads() const { return rank_ == 0; }

  /// This process's number among those on its machine, and how many they are.
  Index local_rank() const { return local_rank_; }
  Index local_size() const { return local_size_; }

  /// This process alone, in the same place.
  Team solo() const;

  /// Replaces `values` by their sums over the team.
  void sum(std::span<float> values) const;

  /// Whether any process says yes. It also waits for them all.
  bool any(bool yes) const;

 private:
  bool joined_ = false;
  Index rank_ = 0;
  Index size_ = 1;
  Index local_rank_ = 0;
  Index local_size_ = 1;
};

}  // namespace soundmark
