#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/corpus.h"

namespace soundmark {

/// Some segments, as places in the cache.
struct Crops {
  std::vector<Index> stocks;
  std::vector<Index> first_rows;  ///< [segments][channels], among the rows of the stock's entry.

  Index size() const { return std::ssize(stocks); }
  Crops part(Index first, Index count) const;
};

struct SamplerOptions {
  Index seed = 1;
  Index batch_size = 32;
  Index crops = 1;  ///< Drawn in an epoch for each window of audio.
  bool independent_starts = false;
  std::vector<double> factors;  ///< If not empty, how much more often each stock is drawn. An epoch keeps its length.
};

/// Which segments each step trains on: a function of the seed and the example's number.
class Sampler {
 public:
  /// `front_end` and `stocks` must outlive the sampler.
  Sampler(const FrontEndOptions& front_end, std::span<const Stock> stocks, SamplerOptions options);

  /// An epoch's last batch is filled up from its first. This may be asked while another thread draws.
  Index steps_per_epoch() const { return steps_per_epoch_; }

  /// Examples `first` to first + count - 1 of a step's batch.
  Crops draw(Index step, Index first, Index count);

 private:
  void shuffle(Index epoch);

  const FrontEndOptions& front_end_;
  std::span<const Stock> stocks_;
  SamplerOptions options_;
  std::vector<int32_t> order_;
  Index epoch_ = -1;
  Index steps_per_epoch_ = 0;
};

/// Up to ten evenly spread segments from each take of the stocks from `first` on, for validation.
Crops spread_crops(const FrontEndOptions& front_end, std::span<const Stock> stocks, Index first);

/// Reads the crops as half floats, [segments][channels][frames][mels].
void read_crops(const FeatureCache& cache, std::span<const Stock> stocks, const Crops& crops, uint16_t* out);

}  // namespace soundmark
