#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/files.h"

namespace soundmark {

/// XXH3-128 of bytes given in pieces. It notices accidents, and is no defence against forgery.
class Hash {
 public:
  Hash();
  ~Hash();

  Hash& add(std::string_view bytes);

  /// 32 hexadecimal digits.
  std::string hex() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string hash_text(std::string_view text);

std::string hash_file(const Path& path);

/// Of its first `size` bytes.
std::string hash_file(const InputFile& file, Index size);

}  // namespace soundmark
