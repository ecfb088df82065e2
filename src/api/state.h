#pragma once

#include <deque>
#include <mutex>

#include "dsp/mixer.h"
#include "runtime/scorer.h"
#include "soundmark/classifier.h"

namespace soundmark {

struct Classifier::State {
  State(Ensemble model, int thread_count);

  /// A network for each member, made on first use.
  const std::deque<WindowNetwork>& embedders();

  /// Reuses the memory of `answer`.
  void fill(const Scores& scores, Answer& answer) const;

  ThreadPool threads;
  Ensemble ensemble;
  Scorer scorer;

 private:
  std::once_flag embedders_made_;
  std::deque<WindowNetwork> embedders_;
};

/// The mean of the embeddings of the windows that cover `samples`.
std::vector<float> embed(Classifier::State& state, Index samples, const SampleSource& source);

/// Throws InputError unless the format is within the limits, and `samples` are whole frames of it.
void check_format(size_t samples, int sample_rate, int channels);

/// The frames as a block, which for several channels lies in `planes`.
AudioBlock deinterleave(const Audio& audio, std::vector<float>& planes);

}  // namespace soundmark
