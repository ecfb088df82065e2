#include "timeline/analysis.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "runtime/windower.h"
#include "timeline/channel_meters.h"

namespace soundmark {
namespace {

struct Window {
  Index start = 0;
  Index length = 0;
  std::vector<float> samples;
};

/// Windows whose memory is used again.
struct Batch {
  Batch(Index room, Index samples) : windows(room, {.samples = std::vector<float>(samples)}) {}

  void add(Index start, Index length, std::span<const float> samples) {
    if (count == std::ssize(windows)) windows.emplace_back();
    Window& window = windows[count++];
    window.start = start;
    window.length = length;
    window.samples.assign(samples.begin(), samples.end());
  }

  std::vector<Window> windows;
  Index count = 0;
};

AudioBlock first_block(Decoder& decoder, const AnalysisOptions& options) {
  const AudioBlock block = decoder.next();
  if (block.frames == 0) throw InputError("{} has no samples", decoder.name());
  if (const Index channel = std::max(options.channel, options.level_channel); channel > block.channels) {
    throw InputError("{} has {}, so no channel {}", decoder.name(), counted(block.channels, "channel"), channel);
  }
  return block;
}

FrontEndOptions spectrum_options(Index sample_rate) {
  return {.sample_rate = sample_rate,
          .n_fft = {2048},
          .hop_length = {sample_rate / 4},
          .padding = FrontEndOptions::Padding::reflect,
          .n_mels = spectrum_bands,
          .floor = 1e-15};
}

class Analysis {
 public:
  Analysis(Decoder& decoder, const Scorer& scorer, const AnalysisOptions& options)
      : decoder_(decoder),
        scorer_(scorer),
        rate_(scorer.front_end().sample_rate),
        window_(scorer.front_end().window_samples()),
        hop_(window_hop(scorer.front_end(), options.overlap)),
        first_(first_block(decoder, options)),
        mixer_(decoder.name(), options.channel),
        meters_(first_, options.measured_channel()),
        windower_(first_.sample_rate, scorer.front_end(), options.overlap),
        spectrum_(spectrum_options(rate_)) {}

  AudioInfo run(bool live, ThreadPool& threads, const TakeSlice& take) {
    const Index room =
        live ? 1 : std::min<Index>(4 * threads.size(), std::max(threads.size(), (Index{1} << 21) / window_));
    Batch batch(room, window_);
    Batch next(live ? 0 : room, window_);
    fill(batch, room);
    while (batch.count > 0) {
      const Index before = std::ssize(scored_);
      scored_.resize(before + batch.count);
      const Index reading = live ? 0 : 1;
      threads.for_each(reading + batch.count, [&](Index i) {
        if (i < reading) {
          fill(next, room);
        } else {
          score(batch.windows[i - reading], scored_[before + i - reading]);
        }
      });
      if (live || meters_.settled()) pass_on(take);
      if (live) {
        fill(batch, room);
      } else {
        std::swap(batch, next);
      }
    }
    pass_on(take);
    pass_on_remainder(take);
    AudioInfo info{first_.sample_rate, first_.channels, mixer_.elapsed_s(), mixer_.silent(), decoder_.warnings()};
    if (mixer_.cancels()) info.warnings.push_back(mixer_.cancel_warning());
    return info;
  }

 private:
  void fill(Batch& batch, Index room) {
    batch.count = 0;
    const Windower::Take add = std::bind_front(&Batch::add, &batch);
    while (!ended_ && batch.count < room) {
      const AudioBlock block = mixer_.elapsed_s() == 0 ? first_ : decoder_.next();
      ended_ = block.frames == 0;
      if (ended_) {
        meters_.finish();
        windower_.finish(add);
      } else if (block.sample_rate != first_.sample_rate || block.channels != first_.channels) {
        throw InputError("{} changes its rate or its channels at {:.1f} s; scan the files that it was joined from",
                         decoder_.name(), mixer_.elapsed_s());
      } else {
        const std::span<const float> heard = mixer_.audible(block);
        for (Index c = 0; c < block.channels && block.channels > 1; ++c) mixer_.checked_peak(block.channel(c));
        meters_.push(block, heard);
        windower_.push(heard, add);
      }
    }
  }

  double seconds(Index samples) const { return static_cast<double>(samples) / static_cast<double>(rate_); }

  void score(const Window& window, Slice& slice) const {
    thread_local Scores scores;
    thread_local Buffer scratch;
    thread_local Buffer features;
    scorer_.score_window(window.samples, scores);
    slice.probabilities.assign(scores.probabilities.begin(), scores.probabilities.end());
    slice.facts.window_start_s = seconds(window.start);
    slice.facts.window_end_s = seconds(window.start + window.length);
    const Index begin = window.start == 0 ? 0 : (window_ - hop_) / 2;
    const std::span<const float> middle = std::span(window.samples).subspan(begin, (window_ + hop_) / 2 - begin);
    const Index size = spectrum_.options().layout(std::ssize(middle)).size();
    spectrum_.compute(middle, features.grow(size), scratch);
    for (const float level : std::span(features.data(), size))
      slice.spectrum.push_back(static_cast<uint8_t>(std::clamp(level + 150, 0.0F, 255.0F)));
  }

  void cut(Index end, Slice& slice, const TakeSlice& take) {
    meters_.take(end, slice);
    slice.facts.start_s = static_cast<double>(std::exchange(next_tick_, end)) / ticks_per_second;
    slice.facts.end_s = std::min(static_cast<double>(end) / ticks_per_second, mixer_.elapsed_s());
    if (ended_ && end == meters_.ticks()) slice.facts.end_s = mixer_.elapsed_s();
    last_.probabilities = slice.probabilities;
    last_.spectrum.assign(slice.spectrum.end() - spectrum_bands, slice.spectrum.end());
    take(slice);
  }

  void pass_on(const TakeSlice& take) {
    for (; !scored_.empty(); scored_.pop_front()) {
      Slice& slice = scored_.front();
      const Index end = std::llround((slice.facts.window_start_s + seconds(window_ + hop_) / 2) * ticks_per_second);
      if (end > meters_.ticks() && !ended_) return;
      cut(std::clamp(end, next_tick_, meters_.ticks()), slice, take);
    }
  }

  void pass_on_remainder(const TakeSlice& take) {
    Slice remainder = last_;
    if (next_tick_ < meters_.ticks()) cut(meters_.ticks(), remainder, take);
  }

  Decoder& decoder_;
  const Scorer& scorer_;
  Index rate_;
  Index window_;
  Index hop_;
  AudioBlock first_;
  Mixer mixer_;
  ChannelMeters meters_;
  Windower windower_;
  FrontEnd spectrum_;
  std::deque<Slice> scored_;
  Slice last_;
  Index next_tick_ = 0;
  bool ended_ = false;
};

}  // namespace

AudioInfo analyse(Decoder& decoder, bool live, const Scorer& scorer, const AnalysisOptions& options,
                  ThreadPool& threads, const TakeSlice& take) {
  return Analysis(decoder, scorer, options).run(live, threads, take);
}

}  // namespace soundmark
