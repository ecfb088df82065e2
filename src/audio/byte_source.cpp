#include "audio/byte_source.h"

#include <poll.h>
#include <unistd.h>

#include <system_error>

#include "base/error.h"

namespace soundmark {

ByteSource::ByteSource(const std::atomic<bool>& stop) : name_("standard input"), stop_(&stop) {
  if (isatty(STDIN_FILENO) != 0)
    throw UsageError("- stands for audio on standard input, which is a terminal; pipe some in");
}

// A signal may go to any thread, so it cannot be relied on to end the wait.
Index ByteSource::read_input(void* out, Index size) const {
  while (!*stop_) {
    pollfd input{STDIN_FILENO, POLLIN, 0};
    if (poll(&input, 1, 50) <= 0) continue;
    if (const Index got = ::read(STDIN_FILENO, out, size); got >= 0) return got;
    if (errno != EINTR && errno != EAGAIN)
      throw InputError("{} cannot be read: {}", name_, std::generic_category().message(errno));
  }
  return 0;
}

Index ByteSource::read(void* out, Index size) {
  Index got = 0;
  if (file_) {
    got = file_->read_some(position_, out, size);
  } else if (position_ < std::ssize(peeked_)) {
    got = static_cast<Index>(peeked_.copy(static_cast<char*>(out), size, position_));
  } else {
    got = read_input(out, size);
  }
  position_ += got;
  return got;
}

std::string ByteSource::peek(Index size) {
  std::string bytes(size, '\0');
  while (position_ < size && read(bytes.data() + position_, size - position_) > 0) {
  }
  bytes.resize(std::exchange(position_, 0));
  return peeked_ = bytes;
}

}  // namespace soundmark
