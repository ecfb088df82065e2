#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "base/numbers.h"

template <>
struct fmt::formatter<std::filesystem::path> : fmt::formatter<std::string_view> {
  auto format(const std::filesystem::path& path, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(path.native(), context);
  }
};

namespace soundmark {

using Path = std::filesystem::path;

/// The bytes of a contiguous range of numbers.
template <class Range>
std::string_view bytes_of(const Range& values) {
  return {reinterpret_cast<const char*>(std::data(values)), std::size(values) * sizeof(*std::data(values))};
}

/// A regular file that is open for reading. Threads may share it. Failures are InputErrors that name the file.
class InputFile {
 public:
  explicit InputFile(Path path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const Path& path() const { return path_; }
  Index size() const { return size_; }

  /// Reads up to `bytes` from `offset`. Returns how many there were.
  Index read_some(Index offset, void* out, Index bytes) const;

  /// Reads exactly `bytes` from `offset`.
  void read(Index offset, void* out, Index bytes) const;

 private:
  Path path_;
  int descriptor_ = -1;
  Index size_ = 0;
};

/// The whole of a file of at most `most_bytes`.
std::string read_file(const Path& path, Index most_bytes);

/// Whether a committed file must also outlast a power cut. Caches need not, and are much quicker to fill without.
enum class Durability { synced, cached };

/// A file that is whole or absent: it is written under another name, and takes its own on `commit`.
class OutputFile {
 public:
  /// Creates the folders that lead to `path`.
  explicit OutputFile(Path path, Durability durability = Durability::synced);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  Path path_;
  Path partial_;
  Durability durability_;
  int descriptor_ = -1;
};

/// Writes a whole file through an OutputFile.
void write_file(const Path& path, std::string_view bytes, Durability durability = Durability::synced);

/// Removes the unfinished OutputFiles in a folder that killed processes left over an hour ago.
void remove_abandoned_files(const Path& folder);

/// Keeps other processes out of an output for as long as it lives, and clears its folder of abandoned files. Throws
/// Error if another is there already.
class OutputLock {
 public:
  explicit OutputLock(const Path& output);
  ~OutputLock();
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;

 private:
  Path path_;
  int descriptor_ = -1;
};

}  // namespace soundmark
