#pragma once

#include <atomic>
#include <optional>

#include "base/files.h"

namespace soundmark {

/// The bytes of a file, or of standard input. Failures are InputErrors that name it.
class ByteSource {
 public:
  explicit ByteSource(const Path& path) : name_(path), file_(std::in_place, path) {}

  /// Standard input, which seems to end once `stop` is set.
  explicit ByteSource(const std::atomic<bool>& stop);

  const std::string& name() const { return name_; }

  /// Empty for standard input.
  const std::optional<InputFile>& file() const { return file_; }

  /// Waits for up to `size` bytes. Returns how many there were, which is none only at the end.
  Index read(void* out, Index size);

  /// The first bytes, as many as there are up to `size`. It must come before any reading, and does not move on.
  std::string peek(Index size);

  Index position() const { return position_; }
  void seek(Index position) { position_ = position; }

 private:
  Index read_input(void* out, Index size) const;

  std::string name_;
  std::optional<InputFile> file_;
  const std::atomic<bool>* stop_ = nullptr;
  std::string peeked_;
  Index position_ = 0;
};

}  // namespace soundmark
