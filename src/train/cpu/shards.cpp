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

void Shards::run_in_parts(Index least, bool backwards,
                          const std::function<void(const Shard&, const Shard&)>& work) const {
  run([&](const Shard& shard) {
    const Index parts = std::max<Index>(1, shard.count / least);
    const auto part = [&](Index turn) {
      if (turn == parts) return Shard{shard.number, 0, 0};
      const Index i = backwards ? parts - 1 - turn : turn;
      const Index first = i * shard.count / parts;
      return Shard{shard.number, shard.first + first, (i + 1) * shard.count / parts - first};
    };
    for (Index turn = 0; turn < parts; ++turn) work(part(turn), part(turn + 1));
  });
}

float* thread_scratch(Index size) {
  thread_local Buffer scratch;
  return scratch.grow(size);
}

void ShardSums::start(Index shards, Index size) {
  shards_ = shards;
  size_ = Scratch::room(size);
  sums_.grow(shards_ * size_);
}

void ShardSums::clear() const { std::fill_n(sums_.data(), shards_ * size_, 0.0F); }

float* ShardSums::total() const {
  at::parallel_for(0, size_, 1 << 14, [&](Index begin, Index end) {
    const auto part = [&](Index shard) { return kernels::Image::packed(of(shard) + begin, 1, 1, 1, end - begin); };
    for (Index shard = 1; shard < shards_; ++shard) kernels::add(part(0), part(shard), part(0));
  });
  return of(0);
}

}  // namespace soundmark
