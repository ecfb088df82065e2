#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <random>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace soundmark {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

void make_parent(const Path& path) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (error) throw Error("{}: cannot create its folder: {}", path, error.message());
}

Path hidden_beside(const Path& path, std::string_view ending) {
  return path.parent_path() / fmt::format(".{}.{}", path.filename().string().substr(0, 200), ending);
}

}  // namespace

// O_NONBLOCK keeps a named pipe from blocking before it can be refused.
InputFile::InputFile(Path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0 && errno == ENOENT) throw InputError("{} does not exist", path_);
  if (descriptor_ < 0) throw InputError("{} cannot be read: {}", path_, last_error());
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    throw InputError("{} is {}, not a file", path_, S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

Index InputFile::read_some(Index offset, void* out, Index bytes) const {
  Index done = 0;
  while (done < bytes) {
    const Index got = pread(descriptor_, static_cast<char*>(out) + done, bytes - done, offset + done);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw InputError("{} cannot be read: {}", path_, last_error());
    if (got > 0) done += got;
  }
  return done;
}

void InputFile::read(Index offset, void* out, Index bytes) const {
  if (read_some(offset, out, bytes) != bytes) throw InputError("{} is cut short", path_);
}

std::string read_file(const Path& path, Index most_bytes) {
  const InputFile file(path);
  if (file.size() > most_bytes) {
    throw InputError("{} has {}; the limit for such a file is {}", path, size_text(file.size()), size_text(most_bytes));
  }
  std::string bytes(file.size(), '\0');
  file.read(0, bytes.data(), file.size());
  return bytes;
}

OutputFile::OutputFile(Path path, Durability durability) : path_(std::move(path)), durability_(durability) {
  // Renaming would replace a device or a pipe, and not write to it.
  if (exists(path_) && !is_regular_file(path_)) throw Error("{} cannot be written: it is not a regular file", path_);
  make_parent(path_);
  // Process numbers repeat across the machines that share a folder, so the name is random.
  static std::atomic<uint64_t> serial = uint64_t{std::random_device()()} << 32;
  partial_ = hidden_beside(path_, fmt::format("{:016x}.partial", serial++));
  descriptor_ = open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail();
  // This tells it from an abandoned file, however long it stays unwritten.
  flock(descriptor_, LOCK_EX | LOCK_NB);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!partial_.empty()) unlink(partial_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const Index done = ::write(descriptor_, bytes.data(), bytes.size());
    if (done < 0 && errno != EINTR) fail();
    if (done > 0) bytes.remove_prefix(done);
  }
}

void OutputFile::commit() {
  if (durability_ == Durability::synced && fsync(descriptor_) != 0) fail();
  if (close(std::exchange(descriptor_, -1)) != 0 || rename(partial_.c_str(), path_.c_str()) != 0) fail();
  partial_.clear();
}

void OutputFile::fail() const { throw Error("{} cannot be written: {}", path_, last_error()); }

void write_file(const Path& path, std::string_view bytes, Durability durability) {
  OutputFile file(path, durability);
  file.write(bytes);
  file.commit();
}

void remove_abandoned_files(const Path& folder) {
  std::error_code ignored;
  const auto before = std::filesystem::file_time_type::clock::now() - std::chrono::hours(1);
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const Path& path = entry.path();
    const std::string serial = path.stem().extension();
    if (!path.filename().native().starts_with('.') || path.extension() != ".partial" || serial.size() != 17 ||
        entry.last_write_time(ignored) > before) {
      continue;
    }
    const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0) continue;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) unlink(path.c_str());
    close(descriptor);
  }
}

OutputLock::OutputLock(const Path& output) : path_(hidden_beside(output, "lock")) {
  make_parent(output);
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw Error("{} cannot be written: {}", output, last_error());
  // Some cluster file systems have no locks, which is no reason to stop. No links: the last holder has just left.
  const bool taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  struct stat status{};
  if (taken || (fstat(descriptor_, &status) == 0 && status.st_nlink == 0)) {
    close(descriptor_);
    throw Error("{} is being written by another run; wait for it, or choose another output", output);
  }
  remove_abandoned_files(output.parent_path());
}

OutputLock::~OutputLock() {
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace soundmark
