#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"

namespace soundmark {

/// What decoding a whole file showed.
struct AudioInfo {
  Index sample_rate = 0;
  Index channels = 0;
  double duration_s = 0;
  bool silent = true;  ///< Every sample that was used is zero.
  std::vector<std::string> warnings;
};

/// One file as mono samples at a chosen rate. Memory is bounded: a long file is decoded once to measure it, and once
/// more as its pieces are asked for. Failures are InputErrors that name the file.
class Recording {
 public:
  /// `sample_rate` 0 keeps the file's own. `channel` counts from 1; 0 is the mean of all, or the first where the mean
  /// cancels.
  Recording(Path path, Index sample_rate, Index channel = 0);
  ~Recording();

  const AudioInfo& info() const { return info_; }
  Index size() const { return size_; }

  /// `length` samples from `start`, valid until the next call. A recording shorter than that is repeated to fill it.
  /// Starts that do not fall are the quickest.
  std::span<const float> piece(Index start, Index length);

 private:
  class Stream;
  void measure();

  Path path_;
  Index sample_rate_;
  Index channel_;
  AudioInfo info_;
  Index size_ = 0;
  std::vector<float> held_;
  Index first_held_ = 0;
  std::unique_ptr<Stream> stream_;
};

}  // namespace soundmark
