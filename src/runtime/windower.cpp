#include "runtime/windower.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace soundmark {
namespace {

/// The samples that go through the resampler at once, on its faster side.
constexpr Index piece_size = 1024;

}  // namespace

Index window_hop(const FrontEndOptions& front_end, double overlap) {
  const Index window = front_end.window_samples();
  const Index wanted = std::llround((1 - overlap) * static_cast<double>(window));
  return std::min(window, std::max(wanted, ceil_div(front_end.sample_rate, 20)));
}

Windower::Windower(Index from_hz, const FrontEndOptions& front_end, double overlap)
    : resampler_(static_cast<double>(from_hz), static_cast<double>(front_end.sample_rate)),
      piece_(std::clamp<Index>(piece_size * from_hz / front_end.sample_rate, 1, piece_size)),
      window_(front_end.window_samples()),
      hop_(window_hop(front_end, overlap)) {
  held_.reserve(window_ + hop_ + 64 * piece_size);
  if (from_hz == front_end.sample_rate) return;
  // soxr's queues grow whenever they are fuller than before. Silence in larger pieces makes them grow now, and being
  // whole seconds, it shifts nothing.
  constexpr Index warming_s = 4;
  const std::vector<float> silence(4 * piece_);
  for (Index left = warming_s * from_hz; left > 0; left -= std::ssize(silence)) {
    first_held_ += std::ssize(held_);
    held_.clear();
    resampler_.push(std::span(silence).first(std::min(left, std::ssize(silence))), held_);
  }
  first_held_ -= warming_s * front_end.sample_rate;
}

void Windower::push(std::span<const float> samples, const Take& take) {
  for (size_t at = 0; at < samples.size(); at += piece_) {
    heard_ = true;
    resampler_.push(samples.subspan(at, std::min<size_t>(piece_, samples.size() - at)), held_);
    cut(take);
  }
}

// The last window stays, since the tail may reach back into it.
void Windower::cut(const Take& take) {
  for (; next_ + window_ <= first_held_ + std::ssize(held_); next_ += hop_) {
    held_.erase(held_.begin(), held_.begin() + (next_ - first_held_));
    first_held_ = next_;
    take(next_, window_, std::span(held_).first(window_));
  }
}

void Windower::finish(const Take& take) {
  if (!std::exchange(heard_, false)) return;
  resampler_.finish(held_);
  cut(take);
  if (next_ == 0) {
    held_.erase(held_.begin(), held_.begin() + std::min(-first_held_, std::ssize(held_)));
    // A sample or two at a high rate can resample to none.
    if (held_.empty()) held_.push_back(0);
    std::vector<float> repeated;
    take(0, std::ssize(held_), piece_of(held_, 0, window_, repeated));
  } else if (const Index overhang = std::ssize(held_) - window_; overhang > window_slack(window_)) {
    take(first_held_ + overhang, window_, std::span(held_).last(window_));
  }
}

}  // namespace soundmark
