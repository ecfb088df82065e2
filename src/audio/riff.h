#pragma once

#include <string>

#include "base/files.h"

namespace soundmark {

/// What a WAV file holds beside its samples. All is empty for other files, and for parts that are damaged.
struct WavChunks {
  Index sample_rate = 0;
  std::string bext;  ///< The broadcast extension.
  std::string guano;
  std::string comment;
  bool overruns = false;  ///< The samples go on past the size in the header, which is a placeholder or has wrapped.
};

WavChunks read_wav_chunks(const InputFile& file);

/// Whether a size is one that programs write for as long as they do not know the real one.
constexpr bool is_placeholder_size(Index bytes) {
  return (bytes >= 0x7FFF0000 && bytes <= 0x80000000L) || (bytes >= 0xFFFF0000L && bytes <= 0xFFFFFFFFL);
}

}  // namespace soundmark
