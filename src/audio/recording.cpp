#include "audio/recording.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "audio/decoder.h"
#include "base/error.h"
#include "dsp/resampler.h"

namespace soundmark {
namespace {

constexpr Index most_held_samples = Index{1} << 23;

}  // namespace

/// One pass over the file: decode, check, mix, resample.
class Recording::Stream {
 public:
  Stream(const Path& path, Index sample_rate, Index channel)
      : decoder_(path), mixer_(path, channel), sample_rate_(sample_rate) {}

  /// Appends some samples. Returns false once it has appended the last.
  bool read(std::vector<float>& out) {
    const AudioBlock block = decoder_.next();
    // Files that were joined can change their rate.
    if (std::exchange(source_rate_, block.sample_rate) != block.sample_rate) {
      if (resampler_) resampler_->finish(out);
      resampler_.reset();
    }
    if (block.frames == 0) return false;
    if (sample_rate_ == 0) sample_rate_ = block.sample_rate;
    if (!resampler_) resampler_.emplace(block.sample_rate, sample_rate_);
    if (first_.frames == 0) first_ = block;
    resampler_->push(mixer_.mono(block), out);
    return true;
  }

  const Mixer& mixer() const { return mixer_; }

  AudioInfo info() const {
    return {first_.sample_rate, first_.channels, mixer_.elapsed_s(), mixer_.silent(), decoder_.warnings()};
  }

 private:
  Decoder decoder_;
  Mixer mixer_;
  Index sample_rate_;
  std::optional<Resampler> resampler_;
  AudioBlock first_;
  Index source_rate_ = 0;
};

Recording::Recording(Path path, Index sample_rate, Index channel)
    : path_(std::move(path)), sample_rate_(sample_rate), channel_(channel) {
  held_.reserve(1 << 19);
  measure();
  if (stream_->mixer().cancels()) {
    channel_ = 1;
    measure();
    info_.warnings.push_back(stream_->mixer().cancel_warning());
  }
  stream_.reset();
  if (info_.duration_s == 0) throw InputError("{} has no samples", path_);
  // A sample or two at a high rate can resample to none.
  if (size_ == 0) held_.resize(size_ = 1);
}

Recording::~Recording() = default;

void Recording::measure() {
  stream_ = std::make_unique<Stream>(path_, sample_rate_, channel_);
  held_.clear();
  first_held_ = 0;
  while (stream_->read(held_)) {
    if (first_held_ + std::ssize(held_) <= most_held_samples) continue;
    first_held_ += std::ssize(held_);
    held_.clear();
  }
  size_ = first_held_ + std::ssize(held_);
  info_ = stream_->info();
}

std::span<const float> Recording::piece(Index start, Index length) {
  if (start < first_held_) {
    stream_ = std::make_unique<Stream>(path_, sample_rate_, channel_);
    held_.clear();
    first_held_ = 0;
  }
  while (stream_ && first_held_ + std::ssize(held_) < start + length) {
    const Index passed = std::min(start - first_held_, std::ssize(held_));
    held_.erase(held_.begin(), held_.begin() + passed);
    first_held_ += passed;
    if (stream_->read(held_)) continue;
    stream_.reset();
    if (first_held_ + std::ssize(held_) != size_) throw InputError("{} changed while it was being read", path_);
  }
  while (first_held_ + std::ssize(held_) < start + length) held_.push_back(held_[held_.size() - size_]);
  return std::span(held_).subspan(start - first_held_, length);
}

}  // namespace soundmark
