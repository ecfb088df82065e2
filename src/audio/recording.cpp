#include "audio/recording.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "audio/decoder.h"
#include "base/error.h"
#include "base/text.h"
#include "dsp/resampler.h"
#include "kernels/elementwise.h"

namespace soundmark {
namespace {

constexpr Index most_held_samples = Index{1} << 23;

/// Far above any full scale, and low enough that a spectrum's power stays finite.
constexpr float loudest_sample = 1e12F;

}  // namespace

/// One pass over the file: decode, check, mix, resample.
class Recording::Stream {
 public:
  Stream(const Path& path, Index sample_rate, Index channel)
      : path_(path), decoder_(path), sample_rate_(sample_rate), channel_(channel) {}

  /// Appends some samples. Returns false once it has appended the last.
  bool read(std::vector<float>& out) {
    const AudioBlock block = decoder_.next();
    // Files that were joined can change their rate.
    if (block.sample_rate != source_rate_) {
      if (resampler_) resampler_->finish(out);
      resampler_.reset();
      earlier_s_ = elapsed_s();
      frames_ = 0;
      source_rate_ = block.sample_rate;
    }
    if (block.frames == 0) return false;
    if (sample_rate_ == 0) sample_rate_ = block.sample_rate;
    if (!resampler_) resampler_.emplace(block.sample_rate, sample_rate_);
    if (first_.frames == 0) first_ = block;
    resampler_->push(mono(block), out);
    frames_ += block.frames;
    return true;
  }

  /// Whether the mean is at least 40 dB below the channels that went into it.
  bool cancels() const { return mix_peaks_ < 0.01 * channel_peaks_; }

  AudioInfo info() const {
    AudioInfo info{first_.sample_rate, first_.channels, elapsed_s(), mix_peaks_ == 0};
    if (decoder_.incomplete()) {
      info.warnings.push_back(fmt::format("{} is cut short or damaged; the {} that could be decoded are used", path_,
                                          duration_text(info.duration_s)));
    }
    return info;
  }

 private:
  double elapsed_s() const {
    return earlier_s_ + (frames_ > 0 ? static_cast<double>(frames_) / static_cast<double>(source_rate_) : 0);
  }

  float checked_peak(std::span<const float> samples) const {
    const float peak = kernels::peak(samples);
    if (peak <= loudest_sample) return peak;
    const auto bad = std::ranges::find_if(samples, [](float x) { return !(std::abs(x) <= loudest_sample); });
    const double at_s = elapsed_s() + static_cast<double>(bad - samples.begin()) / static_cast<double>(source_rate_);
    throw InputError("{} has a sample of {} at {:.3f} s; repair it, or export the file again", path_, *bad, at_s);
  }

  std::span<const float> mono(const AudioBlock& block) {
    if (channel_ > block.channels) {
      throw InputError("{} has {}, so no channel {}", path_, counted(block.channels, "channel"), channel_);
    }
    std::span<const float> samples = block.channel(std::max<Index>(channel_ - 1, 0));
    float peak = checked_peak(samples);
    if (channel_ == 0 && block.channels > 1) {
      mix_.assign(samples.begin(), samples.end());
      const auto share = 1 / static_cast<float>(block.channels);
      channel_peaks_ += peak * share;
      for (Index c = 1; c < block.channels; ++c) {
        channel_peaks_ += checked_peak(block.channel(c)) * share;
        std::ranges::transform(mix_, block.channel(c), mix_.begin(), std::plus());
      }
      kernels::scale(mix_, share, mix_.data());
      samples = mix_;
      peak = kernels::peak(samples);
    }
    mix_peaks_ += peak;
    return samples;
  }

  const Path& path_;
  Decoder decoder_;
  Index sample_rate_;
  Index channel_;
  std::optional<Resampler> resampler_;
  std::vector<float> mix_;
  AudioBlock first_;
  Index source_rate_ = 0;
  Index frames_ = 0;
  double earlier_s_ = 0;
  double channel_peaks_ = 0;
  double mix_peaks_ = 0;
};

Recording::Recording(Path path, Index sample_rate, Index channel)
    : path_(std::move(path)), sample_rate_(sample_rate), channel_(channel) {
  held_.reserve(1 << 19);
  measure();
  if (stream_->cancels()) {
    channel_ = 1;
    measure();
    info_.warnings.push_back(fmt::format("{}: its channels cancel when mixed, so the first is used", path_));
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
