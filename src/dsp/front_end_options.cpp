#include "dsp/front_end_options.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace soundmark {
namespace {

constexpr Index most_window_samples = Index{1} << 25;
constexpr Index most_window_features = Index{1} << 26;

Index for_resolution(const std::vector<Index>& values, Index resolution) {
  return values[values.size() == 1 ? 0 : resolution];
}

}  // namespace

void FrontEndOptions::declare(Fields& f) {
  f.add("sample_rate", &sample_rate, {lowest_sample_rate, highest_sample_rate}, "Hz; audio is resampled to it");
  f.add("window_s", &window_s, {0.01, 600}, "the length of audio that is scored as one");
  f.add("n_fft", &n_fft, {16, 65536}, "an even FFT size for each time resolution");
  f.add("win_length", &win_length, {0, 65536}, "samples in a frame, for all resolutions or each; 0 is n_fft");
  f.add("hop_length", &hop_length, {0, 65536},
        "samples between frames, for all resolutions or each; 0 is half a frame");
  f.choice("taper", &taper, {"hann", "hamming"}, "hann or hamming");
  f.choice("padding", &padding, {"zeros", "reflect"}, "frames are centred; past the ends lie zeros, or reflect");
  f.add("n_mels", &n_mels, {1, 1024}, "mel bands");
  f.add("fmin_hz", &fmin_hz, {0, highest_sample_rate}, "the lowest band's lower edge");
  f.add("fmax_hz", &fmax_hz, {0, highest_sample_rate}, "the highest band's upper edge; 0 is half the sample rate");
  f.choice("mel_scale", &mel_scale, {"slaney", "htk"}, "slaney or htk");
  f.add("area_norm", &area_norm, {}, "give each band an area of 1, not a peak of 1");
  f.choice("scale", &scale, {"db", "ln"}, "db is 10 log10(max(power, floor)); ln is ln(power + floor)");
  f.add("floor", &floor, {1e-30, 1}, "keeps the logarithm finite");
  f.add("deltas", &deltas, {}, "add first and second deltas as channels, which drops 8 frames");
  f.add("peak_normalise", &peak_normalise, {}, "scale each window to a peak of 1");
  f.choice("standardise", &standardise, {"none", "band", "channel"},
           "by the training side's mean and deviation: none, band or channel");
  f.add("segment_frames", &segment_frames, {0, 1e6}, "frames that the network sees at once; 0 is the whole window");
  f.add("segments", &segments, {0, 1e4}, "evenly spread segments scored in a window; 0 is one at every frame");
  f.add("vote", &vote, {}, "segments vote for a class, instead of their probabilities being averaged");
  f.added_later();
  f.add("mean_logits", &mean_logits, {},
        "unless the segments vote, their logits are averaged, not their probabilities");
  f.add("skip_silence", &skip_silence, {}, "segments of digital silence have no say, unless a window has no others");
}

double FrontEndOptions::silence_ceiling() const {
  return scale == Scale::ln ? std::log(1.01 * floor) : 10 * std::log10(1.01 * floor);
}

Index FrontEndOptions::frame_length(Index resolution) const {
  const Index length = for_resolution(win_length, resolution);
  return length > 0 ? length : n_fft[resolution];
}

Index FrontEndOptions::hop(Index resolution) const {
  const Index length = for_resolution(hop_length, resolution);
  return length > 0 ? length : ceil_div(frame_length(resolution), 2);
}

MelOptions FrontEndOptions::mel_options(Index resolution) const {
  return {sample_rate, n_fft[resolution], n_mels, fmin_hz, top_hz(), mel_scale, area_norm};
}

Index FrontEndOptions::window_samples() const { return std::llround(window_s * static_cast<double>(sample_rate)); }

FeatureLayout FrontEndOptions::layout(Index samples) const {
  FeatureLayout result{n_mels, {0}};
  for (Index channel = 0; channel < channels(); ++channel) {
    const Index frames = 1 + samples / channel_hop(channel) - (deltas ? 8 : 0);
    result.first_rows.push_back(result.rows() + std::max<Index>(frames, 0));
  }
  return result;
}

Index FrontEndOptions::frames_per_segment() const {
  return segment_frames > 0 ? segment_frames : layout(window_samples()).frames(0);
}

Index FrontEndOptions::segments_per_window() const {
  const FeatureLayout window = layout(window_samples());
  Index places = 1;
  for (Index channel = 0; channel < channels(); ++channel) {
    places = std::max(places, window.frames(channel) - frames_per_segment() + 1);
  }
  return segments > 0 ? std::min(segments, places) : places;
}

void FrontEndOptions::check_features() const {
  for (const auto& [key, list] : {std::pair{"win_length", &win_length}, std::pair{"hop_length", &hop_length}}) {
    if (list->size() != 1 && list->size() != n_fft.size()) {
      throw InputError("front_end.{} lists {} values for {} FFT sizes; give one, or one for each", key, list->size(),
                       n_fft.size());
    }
  }
  for (Index r = 0; r < resolutions(); ++r) {
    if (n_fft[r] % 2 != 0) throw InputError("front_end.n_fft = {} must be even", n_fft[r]);
    if (frame_length(r) > n_fft[r]) {
      throw InputError("front_end.win_length = {} must not exceed n_fft = {}", frame_length(r), n_fft[r]);
    }
  }
  if (fmin_hz >= top_hz() || 2 * top_hz() > static_cast<double>(sample_rate)) {
    throw InputError("the mel bands from {} Hz to {} Hz must rise, and end at or below half of {} Hz", fmin_hz,
                     top_hz(), sample_rate);
  }
}

void FrontEndOptions::check() const {
  check_features();
  const FeatureLayout window = layout(window_samples());
  if (window_samples() > most_window_samples || window.size() > most_window_features) {
    throw InputError("a window has {} samples and {} features; the limits are {} and {}", window_samples(),
                     window.size(), most_window_samples, most_window_features);
  }
  for (Index channel = 0; channel < channels(); ++channel) {
    if (segment_frames == 0 && window.frames(channel) != window.frames(0)) {
      throw InputError("resolutions with different hops need front_end.segment_frames");
    }
    if (window.frames(channel) < std::max<Index>(1, frames_per_segment())) {
      throw InputError(
          "a window of {} s has {} frames at a hop of {}, too few for a segment of {}; lengthen "
          "front_end.window_s (shorter clips are repeated to fill it)",
          window_s, window.frames(channel), channel_hop(channel), frames_per_segment());
    }
  }
}

std::span<const float> piece_of(std::span<const float> samples, Index start, Index length, std::vector<float>& room) {
  if (start + length <= std::ssize(samples)) return samples.subspan(start, length);
  room.resize(length);
  for (Index done = 0; done < length;) {
    const std::span<const float> rest = samples.subspan((start + done) % std::ssize(samples));
    const Index count = std::min(length - done, std::ssize(rest));
    std::ranges::copy(rest.first(count), room.begin() + done);
    done += count;
  }
  return room;
}

std::vector<Index> cover(Index samples, Index window) {
  const Index count = std::max<Index>(1, ceil_div(samples - window_slack(window), window));
  std::vector<Index> starts(count);
  for (Index i = 1; i < count; ++i) starts[i] = spread(i, count, samples - window);
  return starts;
}

}  // namespace soundmark
