#pragma once

#include <memory>
#include <span>

#include "base/files.h"

namespace soundmark {

constexpr Index most_channels = 256;

/// Some consecutive samples of all channels, at full scale 1. Valid until the decoder is used again.
struct AudioBlock {
  Index sample_rate = 0;
  Index channels = 0;
  Index frames = 0;
  const float* samples = nullptr;  ///< [channels][frames]

  std::span<const float> channel(Index index) const { return {samples + index * frames, static_cast<size_t>(frames)}; }
};

/// Decodes the sound of one file with FFmpeg, which can open nothing else. Failures are InputErrors that name the file.
class Decoder {
 public:
  explicit Decoder(const Path& path);
  ~Decoder();

  /// The next block, or one with no frames at the end.
  AudioBlock next();

  /// At the end: whether the file is damaged, or holds less than its header promised.
  bool incomplete() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace soundmark
