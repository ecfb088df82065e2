#pragma once

#include <span>
#include <vector>

#include "base/fields.h"
#include "dsp/mel.h"

namespace soundmark {

constexpr Index lowest_sample_rate = 1000;
constexpr Index highest_sample_rate = 768000;

/// Where the features of a stretch of audio lie: a plane of frames for each channel, one after another. A row is one
/// frame of `mels` values.
struct FeatureLayout {
  Index mels = 0;
  std::vector<Index> first_rows;  ///< For each channel, and then the total.

  Index channels() const { return std::ssize(first_rows) - 1; }
  Index frames(Index channel) const { return first_rows[channel + 1] - first_rows[channel]; }
  Index rows() const { return first_rows.back(); }
  Index size() const { return rows() * mels; }
};

/// Everything that decides how sound becomes the network's input. The defaults are librosa's.
///
/// A window of audio gives a channel for each FFT size, or three with deltas. The network sees segments: the same
/// number of frames from each channel.
struct FrontEndOptions {
  enum class Padding { zeros, reflect };
  enum class Scale { db, ln };
  enum class Standardise { none, band, channel };

  Index sample_rate = 22050;
  double window_s = 10;
  std::vector<Index> n_fft = {2048};
  std::vector<Index> win_length = {0};
  std::vector<Index> hop_length = {512};
  Taper taper = Taper::hann;
  Padding padding = Padding::zeros;
  Index n_mels = 128;
  double fmin_hz = 0;
  double fmax_hz = 0;
  MelScale mel_scale = MelScale::slaney;
  bool area_norm = true;
  Scale scale = Scale::db;
  double floor = 1e-10;
  bool deltas = false;
  bool peak_normalise = false;
  Standardise standardise = Standardise::none;
  Index segment_frames = 0;
  Index segments = 1;
  bool vote = false;
  bool mean_logits = false;
  bool skip_silence = false;

  void declare(Fields& fields);

  /// Throws InputError if the settings that make features contradict each other.
  void check_features() const;

  /// The same, and also if a window does not hold a segment.
  void check() const;

  Index resolutions() const { return std::ssize(n_fft); }
  Index channels() const { return resolutions() * (deltas ? 3 : 1); }
  Index frame_length(Index resolution) const;
  Index hop(Index resolution) const;
  Index channel_hop(Index channel) const { return hop(deltas ? channel / 3 : channel); }
  double top_hz() const { return fmax_hz > 0 ? fmax_hz : static_cast<double>(sample_rate) / 2; }
  MelOptions mel_options(Index resolution) const;
  Index window_samples() const;
  FeatureLayout layout(Index samples) const;

  /// A log mel that digital silence stays below, and hardly anything else.
  double silence_ceiling() const;
  bool pools_logits() const { return mean_logits && !vote; }

  /// `segment_frames` and `segments` with their zeros resolved.
  Index frames_per_segment() const;
  Index segments_per_window() const;
};

/// Audio that misses a window's length by no more than this, such as the extra sample of many ten-second clips, earns
/// no other window and does not count as short.
constexpr Index window_slack(Index window) { return window / 200; }
constexpr bool is_short(Index samples, Index window) { return samples < window - window_slack(window); }

/// `length` of `samples` from `start`. If they are too few, they are repeated in `room`.
std::span<const float> piece_of(std::span<const float> samples, Index start, Index length, std::vector<float>& room);

/// The starts of as few evenly spaced windows as reach both ends of `samples`.
std::vector<Index> cover(Index samples, Index window);

}  // namespace soundmark
