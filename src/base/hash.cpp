#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <vector>

namespace soundmark {

struct Hash::State {
  XXH3_state_t xxh;
};

Hash::Hash() : state_(std::make_unique<State>()) { XXH3_128bits_reset(&state_->xxh); }

Hash::~Hash() = default;

Hash& Hash::add(std::string_view bytes) {
  XXH3_128bits_update(&state_->xxh, bytes.data(), bytes.size());
  return *this;
}

std::string Hash::hex() const {
  const XXH128_hash_t digest = XXH3_128bits_digest(&state_->xxh);
  return fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
}

std::string hash_text(std::string_view text) { return Hash().add(text).hex(); }

std::string hash_file(const Path& path) {
  const InputFile file(path);
  return hash_file(file, file.size());
}

std::string hash_file(const InputFile& file, Index size) {
  Hash hash;
  std::vector<char> block(1 << 16);
  Index offset = 0;
  while (const Index got = file.read_some(offset, block.data(), std::min(std::ssize(block), size - offset))) {
    hash.add({block.data(), static_cast<size_t>(got)});
    offset += got;
  }
  return hash.hex();
}

}  // namespace soundmark
