#include "data/clip_reader.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "dsp/front_end_options.h"

namespace soundmark {
namespace {

/// Editors round times, and decoders of lossy formats differ by a frame or two.
constexpr double overhang_s = 0.5;

}  // namespace

ClipReader& ClipReader::open(Index clip) {
  const Clip& own = dataset_.clips[clip];
  if (!recording_ || own.name != name_) recording_.emplace(dataset_.path(own), sample_rate_, channel_);
  name_ = own.name;
  info_ = recording_->info();
  begin_ = 0;
  size_ = recording_->size();
  if (!own.stretch) return *this;
  const auto [start_s, end_s] = *own.stretch;
  if (start_s >= info_.duration_s || end_s > info_.duration_s + overhang_s) {
    throw InputError(
        "{} lasts {:.3f} s, so it has no stretch from {} s to {} s. Times count from the file's start; if they are not "
        "places in it, give --start-column none",
        dataset_.path(own), info_.duration_s, start_s, end_s);
  }
  const auto rate = static_cast<double>(sample_rate_ > 0 ? sample_rate_ : info_.sample_rate);
  begin_ = std::min<Index>(std::llround(start_s * rate), size_ - 1);
  size_ = std::clamp<Index>(std::llround(end_s * rate), begin_ + 1, size_) - begin_;
  info_.duration_s = static_cast<double>(size_) / rate;
  return *this;
}

std::span<const float> ClipReader::piece(Index start, Index length) {
  if (!recording_) throw std::logic_error("no clip is open");
  if (start + length <= size_ || size_ == recording_->size()) return recording_->piece(begin_ + start, length);
  return piece_of(recording_->piece(begin_, size_), start, length, repeated_);
}

std::vector<FileRun> file_runs(const Dataset& dataset, const Selection& clips) {
  std::vector<FileRun> runs;
  for (Index i = 0; i < std::ssize(clips); ++i) {
    if (i == 0 || dataset.clips[clips[i]].name != dataset.clips[clips[i - 1]].name) runs.push_back({i});
    runs.back().end = i + 1;
  }
  return runs;
}

}  // namespace soundmark
