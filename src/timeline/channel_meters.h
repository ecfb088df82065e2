#pragma once

#include <optional>
#include <vector>

#include "dsp/mixer.h"
#include "timeline/slice.h"

namespace soundmark {

/// Measures a recording's channels at its own rate, before any mixing, and picks the one to report.
class ChannelMeters {
 public:
  /// `chosen` counts from 1. With 0, it is the loudest over the first minute, or up to the first sound after that.
  ChannelMeters(const AudioBlock& first, Index chosen);

  /// `heard` is what the model gets of the block.
  void push(const AudioBlock& block, std::span<const float> heard);
  void finish();

  /// Whether the channel will not change any more.
  bool settled() const { return candidates_.size() == 1; }

  /// The ticks that are ready, counted from the recording's start.
  Index ticks() { return taken_ + std::ssize(candidates_[0].meter.ticks()); }

  /// Moves the ticks before `end` into `slice`, from the loudest channel so far.
  void take(Index end, Slice& slice);

 private:
  struct Candidate {
    Index channel;
    LevelMeter meter;
    double energy = 0;
  };

  void weigh(bool last);

  std::vector<Candidate> candidates_;  ///< The loudest first.
  std::optional<LevelMeter> heard_;    ///< Unless there is only one channel.
  Index taken_ = 0;
  Index weighed_ = 0;
};

}  // namespace soundmark
