#pragma once

#include <deque>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/ensemble.h"
#include "runtime/scores.h"
#include "runtime/window_network.h"

namespace soundmark {

/// Gives `length` samples from `start`, repeating audio that is too short. They must last until the next call.
using SampleSource = std::function<std::span<const float>(Index start, Index length)>;

/// Scores mono audio at the model's rate. Threads may share it. The scores of a window depend on nothing but its
/// samples: not on its neighbours, nor on the number of threads.
class Scorer {
 public:
  /// `threads` must outlive the scorer. It uses them whenever they are not busy.
  Scorer(const Ensemble& ensemble, ThreadPool& threads);

  const FrontEndOptions& front_end() const { return members_[0].network.front_end(); }
  const std::vector<std::string>& labels() const { return labels_; }
  double threshold() const { return threshold_; }

  /// The label of the best class, or that of silence.
  std::string_view answer(const Scores& scores) const;

  /// `window` has exactly front_end().window_samples(). It reuses the memory of `scores`.
  void score_window(std::span<const float> window, Scores& scores) const;

  /// The mean over the windows that cover `samples`, leaving out silent ones.
  Scores score(Index samples, const SampleSource& source) const;

 private:
  struct Member {
    Member(const Ensemble& ensemble, const Model& model, ThreadPool& threads);

    WindowNetwork network;
    std::vector<Index> places;
    double temperature;
  };

  void add_member(const Member& member, std::span<float> logits, Scores& scores) const;

  std::deque<Member> members_;
  std::vector<std::string> labels_;
  double threshold_;
  ThreadPool& threads_;
};

}  // namespace soundmark
