#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/numbers.h"

namespace soundmark {

constexpr Index most_channels = 256;

/// Some consecutive samples of all channels, at full scale 1.
struct AudioBlock {
  Index sample_rate = 0;
  Index channels = 0;
  Index frames = 0;
  const float* samples = nullptr;  ///< [channels][frames]

  std::span<const float> channel(Index index) const { return {samples + index * frames, static_cast<size_t>(frames)}; }
};

/// Makes a source's blocks mono, and checks their samples. Failures are InputErrors that start with its name.
class Mixer {
 public:
  /// `channel` counts from 1, and 0 is the mean of all.
  Mixer(std::string name, Index channel) : name_(std::move(name)), channel_(channel) {}

  void reserve(size_t frames) { mix_.reserve(frames); }

  /// Valid until the next call, and as long as the block is.
  std::span<const float> mono(const AudioBlock& block);

  /// The same, but the first channel for as long as the mean cancels.
  std::span<const float> audible(const AudioBlock& block);

  /// The largest magnitude of some of the present block's samples, which must be finite.
  float checked_peak(std::span<const float> samples) const;

  /// Whether the mean so far is at least 40 dB below the channels that went into it.
  bool cancels() const { return mix_peaks_ < 0.01 * channel_peaks_; }
  std::string cancel_warning() const { return name_ + ": its channels cancel when mixed, so the first is used"; }

  bool silent() const { return mix_peaks_ == 0; }

  /// The length of the blocks so far.
  double elapsed_s() const;

 private:
  std::string name_;
  Index channel_;
  std::vector<float> mix_;
  Index rate_ = 1;
  Index frames_ = 0;  ///< At the present rate, and of those the present block's.
  Index block_frames_ = 0;
  double earlier_s_ = 0;
  double channel_peaks_ = 0;
  double mix_peaks_ = 0;
};

}  // namespace soundmark
