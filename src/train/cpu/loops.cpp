#include "train/cpu/loops.h"

// The baseline of x86-64 has no vector multiplication of 32-bit integers.
#if defined(__x86_64__) && !defined(__clang__)
#define SOUNDMARK_WIDE __attribute__((target_clones("default", "avx2", "avx512f")))
#else
#define SOUNDMARK_WIDE
#endif

namespace soundmark {

SOUNDMARK_WIDE void fill_uniform(int64_t key, Index salt, std::span<float> out) {
  const auto count = static_cast<uint32_t>(out.size());
  for (uint32_t i = 0; i < count; ++i) out[i] = keyed_uniform(key, salt, i);
}

SOUNDMARK_WIDE void update_run(Update update, Index count, const float* __restrict gradients, float* __restrict weights,
                               float* __restrict means, float* __restrict squares) {
  for (Index i = 0; i < count; ++i) apply_update(update, gradients[i], weights[i], means[i], squares[i]);
}

}  // namespace soundmark
