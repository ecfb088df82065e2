#include "audio/riff.h"

#include <algorithm>

namespace soundmark {
namespace {

constexpr Index most_chunks = 200;
constexpr Index most_chunk_bytes = 1 << 16;
constexpr Index wrap = Index{1} << 32;

std::string bytes_at(const InputFile& file, Index offset, Index size) {
  std::string bytes(std::min(size, most_chunk_bytes), '\0');
  bytes.resize(file.read_some(offset, bytes.data(), std::ssize(bytes)));
  return bytes;
}

template <class Number>
Number number_at(const InputFile& file, Index offset) {
  Number value = 0;
  file.read_some(offset, &value, sizeof(value));
  return value;
}

}  // namespace

WavChunks read_wav_chunks(const InputFile& file) {
  WavChunks chunks;
  if (bytes_at(file, 8, 4) != "WAVE") return chunks;
  Index long_size = 0;
  Index at = 12;
  for (Index count = 0; count < most_chunks && at + 8 <= file.size(); ++count) {
    const std::string id = bytes_at(file, at, 4);
    Index size = number_at<uint32_t>(file, at + 4);
    at += 8;
    if (id == "ds64") long_size = std::clamp<Index>(number_at<int64_t>(file, at + 8), 0, file.size());
    if (id == "fmt ") chunks.sample_rate = number_at<uint32_t>(file, at + 4);
    if (id == "bext") chunks.bext = bytes_at(file, at, size);
    if (id == "guan") chunks.guano = bytes_at(file, at, size);
    if (id == "ICMT") chunks.comment = bytes_at(file, at, size);
    // The items of a list are chunks too.
    if (id == "LIST") size = 4;
    if (id == "data" && long_size > 0) {
      size = long_size;
    } else if (id == "data" && (size == 0 || is_placeholder_size(size) || file.size() - at - size >= wrap)) {
      chunks.overruns = true;
      break;
    }
    at += size + size % 2;
  }
  return chunks;
}

}  // namespace soundmark
