#include "timeline/channel_meters.h"

#include <algorithm>
#include <utility>

namespace soundmark {
namespace {

constexpr Index choosing_ticks = 60 * ticks_per_second;

/// A muted recorder says nothing of its channels, but its ticks cannot be held back for ever.
constexpr Index most_choosing_ticks = 10 * choosing_ticks;

}  // namespace

ChannelMeters::ChannelMeters(const AudioBlock& first, Index chosen) {
  for (Index channel = 1; channel <= first.channels; ++channel) {
    if (chosen == 0 || chosen == channel) candidates_.push_back({channel, LevelMeter(first.sample_rate)});
  }
  if (first.channels > 1) heard_.emplace(first.sample_rate);
}

void ChannelMeters::push(const AudioBlock& block, std::span<const float> heard) {
  for (Candidate& candidate : candidates_) candidate.meter.push(block.channel(candidate.channel - 1));
  if (heard_) heard_->push(heard);
  weigh(false);
}

void ChannelMeters::finish() {
  for (Candidate& candidate : candidates_) candidate.meter.finish();
  if (heard_) heard_->finish();
  weigh(true);
}

void ChannelMeters::weigh(bool last) {
  const auto keep_first = [&] { candidates_.erase(candidates_.begin() + 1, candidates_.end()); };
  for (; !settled() && weighed_ < ticks(); ++weighed_) {
    for (Candidate& candidate : candidates_) candidate.energy += candidate.meter.ticks()[weighed_ - taken_].power;
    std::swap(candidates_[0], *std::ranges::max_element(candidates_, {}, &Candidate::energy));
    if (weighed_ + 1 >= (candidates_[0].energy > 0 ? choosing_ticks : most_choosing_ticks)) keep_first();
  }
  if (last) keep_first();
}

void ChannelMeters::take(Index end, Slice& slice) {
  const Index count = end - std::exchange(taken_, end);
  std::deque<Tick>& loudest = candidates_[0].meter.ticks();
  std::deque<Tick>& heard = heard_ ? heard_->ticks() : loudest;
  slice.ticks.assign(loudest.begin(), loudest.begin() + count);
  slice.facts.channel = candidates_[0].channel;
  double power = 0;
  for (Index i = 0; i < count; ++i) power += heard[i].power / static_cast<double>(count);
  slice.facts.heard_db = decibels(power);
  const auto drop = [&](LevelMeter& meter) {
    meter.ticks().erase(meter.ticks().begin(), meter.ticks().begin() + count);
  };
  for (Candidate& candidate : candidates_) drop(candidate.meter);
  if (heard_) drop(*heard_);
}

}  // namespace soundmark
