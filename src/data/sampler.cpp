#include "data/sampler.h"

#include <algorithm>

#include "base/random.h"

namespace soundmark {

Crops Crops::part(Index first, Index count) const {
  const Index channels = std::ssize(first_rows) / size();
  return {{stocks.begin() + first, stocks.begin() + first + count},
          {first_rows.begin() + first * channels, first_rows.begin() + (first + count) * channels}};
}

Sampler::Sampler(const FrontEndOptions& front_end, std::span<const Stock> stocks, SamplerOptions options)
    : front_end_(front_end), stocks_(stocks), options_(std::move(options)) {
  shuffle(0);
  steps_per_epoch_ = ceil_div(std::ssize(order_), options_.batch_size);
}

void Sampler::shuffle(Index epoch) {
  if (epoch == epoch_) return;
  epoch_ = epoch;
  order_.clear();
  const auto weight = [&](Index i) {
    return static_cast<double>(stocks_[i].windows) * (options_.factors.empty() ? 1 : options_.factors[i]);
  };
  Index draws = 0;
  double total = 0;
  for (Index i = 0; i < std::ssize(stocks_); ++i) {
    draws += stocks_[i].windows * options_.crops;
    total += weight(i);
  }
  // Evenly spaced points from a random start fall on each stock as often as its weight says, rounded up or down.
  const double start = Random("rounding", {options_.seed, epoch}).uniform(0.001, 0.999);
  double passed = 0;
  for (int32_t i = 0; i < std::ssize(stocks_); ++i) {
    passed += weight(i);
    order_.resize(static_cast<size_t>(start + passed / total * static_cast<double>(draws)), i);
  }
  Random("order", {options_.seed, epoch}).shuffle(order_);
}

Crops Sampler::draw(Index step, Index first, Index count) {
  shuffle(step / steps_per_epoch());
  const Index frames = front_end_.frames_per_segment();
  Crops crops;
  for (Index i = first; i < first + count; ++i) {
    const Index example = step % steps_per_epoch() * options_.batch_size + i;
    const Index stock = order_[example % std::ssize(order_)];
    Random random("crop", {options_.seed, epoch_, example});
    const FeatureLayout layout = front_end_.layout(stocks_[stock].entry.take_samples);
    const Index take = random.below(stocks_[stock].entry.takes);
    // A shared start is a time at which the segments of all resolutions fit.
    Index starts = INT64_MAX;
    for (Index c = 0; c < layout.channels(); ++c)
      starts = std::min(starts, (layout.frames(c) - frames + 1) * front_end_.channel_hop(c));
    const Index shared = random.below(starts);
    const Index per_resolution = layout.channels() / front_end_.resolutions();
    Index start = 0;
    for (Index c = 0; c < layout.channels(); ++c) {
      if (c % per_resolution == 0) {
        start = options_.independent_starts ? random.below(layout.frames(c) - frames + 1)
                                            : shared / front_end_.channel_hop(c);
      }
      crops.first_rows.push_back(take * layout.rows() + layout.first_rows[c] + start);
    }
    crops.stocks.push_back(stock);
  }
  return crops;
}

Crops spread_crops(const FrontEndOptions& front_end, std::span<const Stock> stocks, Index first) {
  const Index frames = front_end.frames_per_segment();
  const Index per_window = front_end.segments_per_window();
  Crops crops;
  for (Index stock = first; stock < std::ssize(stocks); ++stock) {
    const CacheEntry& entry = stocks[stock].entry;
    const FeatureLayout layout = front_end.layout(entry.take_samples);
    const Index count = std::min<Index>(10, per_window * (entry.take_samples / front_end.window_samples()));
    for (Index i = 0; i < entry.takes * count; ++i) {
      crops.stocks.push_back(stock);
      for (Index c = 0; c < layout.channels(); ++c) {
        crops.first_rows.push_back(i / count * layout.rows() + layout.first_rows[c] +
                                   spread(i % count, count, layout.frames(c) - frames));
      }
    }
  }
  return crops;
}

void read_crops(const FeatureCache& cache, std::span<const Stock> stocks, const Crops& crops, uint16_t* out) {
  const Index channels = cache.options().channels();
  const Index mels = cache.options().n_mels;
  const Index size = cache.options().frames_per_segment() * mels;
  for (Index i = 0; i < crops.size(); ++i) {
    const InputFile file = cache.open(stocks[crops.stocks[i]].key);
    for (Index c = 0; c < channels; ++c, out += size)
      file.read(2 * crops.first_rows[i * channels + c] * mels, out, 2 * size);
  }
}

}  // namespace soundmark
