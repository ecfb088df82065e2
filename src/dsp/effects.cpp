#include "dsp/effects.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/buffer.h"
#include "dsp/mel.h"
#include "dsp/resampler.h"
#include "kernels/elementwise.h"
#include "kernels/stft.h"

namespace soundmark {
namespace {

/// Frames go through the transforms this many at a time, which keeps their spectra in the cache.
constexpr Index frames_at_once = 16;

/// `samples` after `before` zeros, and followed by zeros up to `total`.
Signal padded(std::span<const float> samples, Index before, Index total) {
  Signal result(std::max(total, before + std::ssize(samples)));
  std::ranges::copy(samples, result.begin() + before);
  return result;
}

/// The runs of at least `shortest` blocks whose power is above `threshold`.
std::vector<Interval> runs_above(const std::vector<double>& powers, double threshold, Index shortest) {
  std::vector<Interval> runs;
  Index begin = 0;
  for (Index i = 0; i <= std::ssize(powers); ++i) {
    if (i < std::ssize(powers) && powers[i] > threshold) continue;
    if (i - begin >= shortest) runs.push_back({begin, i});
    begin = i + 1;
  }
  return runs;
}

}  // namespace

double mean_square(std::span<const float> samples) {
  return samples.empty() ? 0 : kernels::sum_of_squares(samples) / static_cast<double>(samples.size());
}

void match_level(Signal& samples, std::span<const float> reference) {
  const double power = mean_square(samples);
  if (power > 1e-30)
    kernels::scale(samples, static_cast<float>(std::sqrt(mean_square(reference) / power)), samples.data());
}

Signal time_stretch(std::span<const float> samples, double speed) {
  constexpr Index n_fft = 2048;
  constexpr Index hop = n_fft / 4;
  static const kernels::StftPlan plan(frame_window(Taper::hann, n_fft, n_fft), hop);
  const Index row = 2 * plan.bins();
  const Index length = std::max<Index>(1, std::llround(static_cast<double>(samples.size()) / speed));
  const Index frames = round_up(length / hop + 3, frames_at_once);
  const auto source = [&](Index frame) { return static_cast<Index>(static_cast<double>(frame) * speed); };

  const Signal in = padded(samples, n_fft / 2, (source(frames) + frames_at_once + 2) * hop + n_fft);
  Signal out(frames * hop + n_fft);
  const Buffer scratch(plan.scratch_size());
  const Buffer known((frames_at_once + 1) * row);  // a batch of the input's frames, after the last of the one before
  const Buffer made(frames_at_once * row);
  const Buffer phase(row);
  kernels::stft(plan, in.data(), frames_at_once + 1, known.data(), scratch.data());
  std::copy_n(known.data(), row, phase.data());
  Index first_known = 0;
  for (Index frame = 0; frame < frames; ++frame) {
    for (; source(frame) >= first_known + frames_at_once; first_known += frames_at_once) {
      std::copy_n(known.data() + frames_at_once * row, row, known.data());
      const float* next = &in[(first_known + frames_at_once + 1) * hop];
      kernels::stft(plan, next, frames_at_once, known.data() + row, scratch.data());
    }
    const float* before = known.data() + (source(frame) - first_known) * row;
    const auto share = static_cast<float>(static_cast<double>(frame) * speed - static_cast<double>(source(frame)));
    const Index slot = frame % frames_at_once;
    kernels::vocoder_frame(before, before + row, share, plan.bins(), phase.data(), made.data() + slot * row);
    if (slot == frames_at_once - 1) {
      kernels::overlap_add(plan, made.data(), frames_at_once, &out[(frame - slot) * hop], scratch.data());
    }
  }
  out.erase(out.begin(), out.begin() + n_fft / 2);
  out.resize(length);
  // This undoes the overlap's gain, and the loss of noise, whose frames no longer add in phase.
  match_level(out, samples);
  return out;
}

Signal pitch_shift(std::span<const float> samples, double factor) {
  // The step that shortens the signal goes first, which leaves less work for the other.
  Signal shifted = factor > 1 ? time_stretch(resample(samples, factor, 1), 1 / factor)
                              : resample(time_stretch(samples, 1 / factor), factor, 1);
  shifted.resize(samples.size());
  return shifted;
}

Signal convolve(std::span<const float> samples, std::span<const float> response) {
  // Overlap-add: each frame is half signal and half room for the response's tail.
  const auto hop = static_cast<Index>(std::bit_ceil(std::max<size_t>(response.size(), 512)));
  const kernels::StftPlan analysis(padded(Signal(hop, 1), 0, 2 * hop), hop);
  const kernels::StftPlan synthesis(Signal(2 * hop, 1), hop);
  const Index row = 2 * analysis.bins();
  const Index frames = ceil_div(std::ssize(samples), hop);
  const Buffer scratch(analysis.scratch_size());
  const Buffer filter(row);
  const Buffer spectra(frames_at_once * row);
  kernels::stft(analysis, padded(response, 0, 2 * hop).data(), 1, filter.data(), scratch.data());

  const Signal in = padded(samples, 0, (frames + 1) * hop);
  Signal out(in.size());
  for (Index first = 0; first < frames; first += frames_at_once) {
    const Index count = std::min(frames_at_once, frames - first);
    kernels::stft(analysis, &in[first * hop], count, spectra.data(), scratch.data());
    for (Index i = 0; i < count; ++i) kernels::filter_frame(filter.data(), analysis.bins(), spectra.data() + i * row);
    kernels::overlap_add(synthesis, spectra.data(), count, &out[first * hop], scratch.data());
  }
  out.resize(samples.size());
  return out;
}

std::vector<Interval> split_at_quiet(std::span<const float> samples, Index sample_rate, Index pieces) {
  const Index size = std::ssize(samples);
  const Index block = std::max<Index>(1, sample_rate / 40);
  std::vector<double> powers;
  for (Index at = 0; at + block <= size; at += block) powers.push_back(mean_square(samples.subspan(at, block)));

  // The threshold rises through the quieter half of the blocks, and no further: beyond that, most of the scene is lost.
  std::vector<double> sorted = powers;
  std::ranges::sort(sorted);
  std::vector<Interval> best;
  for (size_t percent = 0; percent <= 50 && !sorted.empty() && std::ssize(best) < pieces; ++percent) {
    const std::vector<Interval> runs = runs_above(powers, sorted[sorted.size() * percent / 100], 4);
    if (runs.size() > best.size()) best = runs;
  }
  for (Interval& run : best) run = {run.begin * block, run.end * block};
  if (2 * std::ssize(best) >= pieces) return best;

  best.clear();
  const Index count = std::min(pieces, size);
  for (Index i = 0; i < count; ++i) best.push_back({i * size / count, (i + 1) * size / count});
  return best;
}

Signal shuffle_pieces(std::span<const float> samples, const std::vector<Interval>& pieces, Index length, Index fade,
                      Random& random) {
  Index total = 0;
  for (const Interval& piece : pieces) {
    total += piece.end - piece.begin;
    fade = std::min(fade, (piece.end - piece.begin) / 2);
  }
  std::vector<Interval> order;
  for (Index made = 0; made < length; made += total - fade * std::ssize(pieces)) {
    order.insert(order.end(), pieces.begin(), pieces.end());
  }
  random.shuffle(order);

  Signal out;
  out.reserve(length + total);
  for (const Interval& piece : order) {
    if (std::ssize(out) >= length + fade) break;
    const Index overlap = out.empty() ? 0 : fade;
    for (Index i = 0; i < overlap; ++i) {
      // Unrelated sounds add in power, so the gains' squares sum to one.
      const float angle = std::numbers::pi_v<float> / 2 * (static_cast<float>(i) + 0.5F) / static_cast<float>(fade);
      float& sample = out[std::ssize(out) - overlap + i];
      sample = sample * std::cos(angle) + samples[piece.begin + i] * std::sin(angle);
    }
    out.insert(out.end(), samples.begin() + piece.begin + overlap, samples.begin() + piece.end);
  }
  out.resize(length);
  return out;
}

}  // namespace soundmark
