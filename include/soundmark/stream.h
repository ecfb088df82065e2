#pragma once

#include <functional>

#include "soundmark/classifier.h"

#pragma GCC visibility push(default)

namespace soundmark {

struct StreamOptions {
  int sample_rate = 0;
  int channels = 1;
  double overlap = 0.5;  ///< The share of a window that the next has too, up to 0.95.
};

/// The answer for one window of a stream. Times count from the stream's first sample.
struct WindowAnswer : Answer {
  double start_s = 0;
  double end_s = 0;
};

/// Classifies audio as it comes, in pieces of any size. Its memory is fixed, and after the first two windows it
/// allocates none. A stream is for one thread at a time, and many may share a classifier.
class Stream {
 public:
  /// It is called from within `push` and `finish`. Its argument is overwritten by the next window. If it throws,
  /// the stream is of no further use.
  using Listener = std::function<void(const WindowAnswer&)>;

  Stream(const Classifier& classifier, const StreamOptions& options, Listener listener);
  ~Stream();
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;

  /// Takes whole frames of interleaved samples at full scale 1, and answers for each window that they complete.
  /// Samples that are refused, as for a NaN, do not count in later times.
  void push(std::span<const float> samples);

  /// Ends the stream, with an answer for the audio that no window has covered. Nothing can be pushed after it.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace soundmark

#pragma GCC visibility pop
