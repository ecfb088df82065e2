#pragma once

#include <functional>
#include <span>
#include <vector>

#include "dsp/front_end_options.h"
#include "dsp/resampler.h"

namespace soundmark {

constexpr double most_overlap = 0.95;

/// The samples from one window to the next: at least a twentieth of a second's, and at most the window's.
Index window_hop(const FrontEndOptions& front_end, double overlap);

/// Cuts a stream of mono samples into overlapping windows of a front end. How the stream is divided into pieces makes
/// no difference, and its memory is fixed.
class Windower {
 public:
  /// `start` and `length` count samples at its rate. `length` is less than the window only for a stream that was
  /// shorter than that, and has been repeated to fill it.
  using Take = std::function<void(Index start, Index length, std::span<const float> window)>;

  Windower(Index from_hz, const FrontEndOptions& front_end, double overlap);

  void push(std::span<const float> samples, const Take& take);

  /// Ends the stream. If the windows so far miss its end, by the rule of `cover`, one more ends there.
  void finish(const Take& take);

 private:
  void cut(const Take& take);

  Resampler resampler_;
  Index piece_;
  Index window_;
  Index hop_;
  std::vector<float> held_;
  Index first_held_ = 0;
  Index next_ = 0;
  bool heard_ = false;
};

}  // namespace soundmark
