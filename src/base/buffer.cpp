#include "base/buffer.h"

#include <sys/mman.h>

#include <new>

namespace soundmark {

float* Buffer::grow(Index size) {
  if (size <= this->size()) return data();
  // Huge pages make the first touch of large weights several times quicker, and spare the TLB afterwards.
  constexpr Index huge_page = 2 << 20;
  const Index bytes = size * Index{sizeof(float)};
  const Index alignment = bytes >= huge_page ? huge_page : 64;
  data_.reset();
  data_.reset(static_cast<float*>(std::aligned_alloc(alignment, round_up(bytes, alignment))));
  if (!data_) throw std::bad_alloc();
  if (alignment == huge_page) madvise(data(), bytes / huge_page * huge_page, MADV_HUGEPAGE);
  size_ = size;
  return data();
}

}  // namespace soundmark
