// Stands in front of glibc's allocator, so that soxr's requests are counted along with C++'s.

#include "api/allocation_counter.h"

#include <gtest/gtest.h>

#include <atomic>
#include <string>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
long soundmark::allocations() { return -1; }
#else
// NOLINTBEGIN: the names and the global are glibc's way.
static std::atomic<long> count = 0;

extern "C" {
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t items, size_t size);
void* __libc_realloc(void* old, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) noexcept { return ++count, __libc_malloc(size); }
void* calloc(size_t items, size_t size) noexcept { return ++count, __libc_calloc(items, size); }
void* realloc(void* old, size_t size) noexcept { return ++count, __libc_realloc(old, size); }
void* aligned_alloc(size_t alignment, size_t size) noexcept { return ++count, __libc_memalign(alignment, size); }
}
// NOLINTEND

long soundmark::allocations() { return count; }

TEST(AllocationCounter, SeesAString) {
  const long before = soundmark::allocations();
  const std::string text = testing::PrintToString(std::string(1000, 'x'));
  EXPECT_GT(soundmark::allocations(), before) << text;
}
#endif
