#include "train/cpu/shards.h"

#include <ATen/Parallel.h>

#include "kernels/elementwise.h"

namespace soundmark {

Shards::Shards(Index items) : items_(items), size_(std::min<Index>(items, at::get_num_threads())) {}

void Shards::run(const std::function<void(const Shard&)>& work) const {
  at::parallel_for(0, size_, 1, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) work({i, i * items_ / size_, (i + 1) * items_ / size_ - i * items_ / size_});
  });
}

float* thread_scratch(Index size) {
  thread_local Buffer scratch;
  return scratch.grow(size);
}

void sum_runs(float* runs, Index count, Index size) {
  at::parallel_for(0, size, 1 << 14, [&](Index begin, Index end) {
    const auto part = [&](Index run) {
      return kernels::Image::packed(runs + run * size + begin, 1, 1, 1, end - begin);
    };
    for (Index run = 1; run < count; ++run) kernels::add(part(0), part(run), part(0));
  });
}

}  // namespace soundmark
