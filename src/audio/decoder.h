#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "base/files.h"
#include "dsp/mixer.h"

namespace soundmark {

/// Samples with no header, interleaved.
struct RawFormat {
  std::string coding;  ///< One of `raw_codings`, or empty if the audio has a header.
  Index sample_rate = 0;
  Index channels = 1;
};

const std::vector<std::string>& raw_codings();

/// Decodes the sound of one file with FFmpeg, which can open nothing else. Failures are InputErrors that name the file.
class Decoder {
 public:
  explicit Decoder(const Path& path, const RawFormat& raw = {});

  /// Decodes standard input as it comes, until it ends or `stop` is set.
  Decoder(const std::atomic<bool>& stop, const RawFormat& raw);

  ~Decoder();

  const std::string& name() const;

  /// How many bytes have been read.
  Index position() const;

  /// The next block, or one with no frames at the end. It is valid until the decoder is used again.
  AudioBlock next();

  /// At the end: a warning if the file is damaged, or holds less than its header promised.
  std::vector<std::string> warnings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace soundmark
