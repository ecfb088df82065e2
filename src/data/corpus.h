#pragma once

#include <string>
#include <vector>

#include "data/augment_options.h"
#include "data/dataset.h"
#include "data/feature_cache.h"
#include "model/tensors.h"

namespace soundmark {

/// One signal whose features are in the cache: a clip, or a variant of one.
struct Stock {
  std::string key;
  Index clip = 0;
  CacheEntry entry;
  Index windows = 1;  ///< How much it counts in an epoch: the length of its source, in windows.
};

/// Fills the cache for the clips of a data set, which must be fingerprinted.
struct CorpusBuilder {
  /// One for each clip that is not silent. Throws one InputError that lists all files that cannot be decoded.
  std::vector<Stock> stock_clips(const Selection& clips) const;

  /// One for each variant of `originals` that fits the pool.
  std::vector<Stock> stock_variants(const std::vector<Stock>& originals, const AugmentOptions& options) const;

  const Dataset& dataset;
  const FeatureCache& cache;
  Index channel;
  ThreadPool& threads;
  Observer& observer;

  /// The share of the way through the work at which to begin. Processes that fill one cache start apart, and later find
  /// the rest done.
  double head_start = 0;
};

/// Sets the model's `input_mean` and `input_scale` from up to 2,000 evenly spread takes of `stocks`.
void measure_standardisation(const FeatureCache& cache, const std::vector<Stock>& stocks, Tensors& tensors);

}  // namespace soundmark
