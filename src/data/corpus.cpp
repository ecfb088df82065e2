#include "data/corpus.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "data/clip_reader.h"
#include "data/variants.h"
#include "kernels/layout.h"
#include "model/model.h"

namespace soundmark {
namespace {

Index windows_in(Index samples, const FrontEndOptions& options) {
  return std::max<Index>(1, (samples + options.window_samples() / 2) / options.window_samples());
}

/// The part of a clip that a variant is made from.
Interval source_piece(const CacheEntry& entry, Index piece) {
  const Index start = cover(entry.signal_samples, entry.take_samples)[piece];
  return {start, std::min(start + entry.take_samples, entry.signal_samples)};
}

/// The variants that fit `bytes`, chosen by their keys, by clip and in the order of their pieces.
std::vector<std::vector<Variant>> fit_pool(std::vector<Variant> variants, const VariantMaker& maker,
                                           const std::function<Index(const Variant&)>& size, double bytes) {
  std::vector<std::pair<std::string, Index>> order;
  for (Index i = 0; i < std::ssize(variants); ++i) order.emplace_back(maker.key(variants[i]), i);
  std::ranges::sort(order);
  std::map<Index, std::vector<Variant>> by_clip;
  for (const auto& [key, i] : order) {
    bytes -= static_cast<double>(size(variants[i]));
    if (bytes < 0) break;
    by_clip[variants[i].clip].push_back(variants[i]);
  }
  std::vector<std::vector<Variant>> jobs;
  for (auto& [clip, own] : by_clip) {
    std::ranges::stable_sort(own, {}, &Variant::piece);
    jobs.push_back(std::move(own));
  }
  return jobs;
}

CacheEntry cache_signal(const FeatureCache& cache, const std::string& key, const Signal& signal) {
  Signal room;
  return cache.add(
      key, std::ssize(signal), [&](Index start, Index length) { return piece_of(signal, start, length, room); }, false);
}

Stock stock_clip(const CorpusBuilder& builder, Index clip, ClipReader& reader) {
  const std::string& key = builder.dataset.clips[clip].content;
  std::optional<CacheEntry> entry = builder.cache.find(key);
  // A flawed file is decoded again, so that each run repeats its warning.
  if (!entry || entry->flawed != 0) {
    const std::vector<std::string>& warnings = reader.open(clip).info().warnings;
    for (const std::string& warning : warnings) builder.observer.warn(warning);
    entry = builder.cache.add(key, reader.size(), reader.source(), !warnings.empty());
  }
  const Index heard = std::min(entry->signal_samples, entry->takes * entry->take_samples);
  return {key, clip, *entry, windows_in(heard, builder.cache.options())};
}

Signal make_variant(const VariantMaker& maker, const Variant& variant, Interval piece, ClipReader& own,
                    ClipReader& partner) {
  const Index length = piece.end - piece.begin;
  std::span<const float> other;
  if (variant.partner >= 0) {
    const Index room = std::max<Index>(1, partner.open(variant.partner).size() - length);
    other = partner.piece(Random(maker.key(variant), {}).below(room), length);
  }
  Signal signal = maker.make(variant, own.open(variant.clip).piece(piece.begin, length), other);
  // A stretched signal keeps its source's length at most, or it could take twice the room.
  if (variant.kind == Variant::Kind::time_stretch && std::ssize(signal) > length) signal.resize(length);
  return signal;
}

void for_each_from(const CorpusBuilder& builder, Index count, const std::function<void(Index)>& task) {
  const auto first = static_cast<Index>(builder.head_start * static_cast<double>(count));
  builder.threads.for_each(count, [&](Index i) { task((first + i) % count); });
}

}  // namespace

std::vector<Stock> CorpusBuilder::stock_clips(const Selection& clips) const {
  std::vector<Stock> stocks(clips.size());
  std::vector<std::string> problems(clips.size());
  Tally tally(observer, "Caching features", std::ssize(clips));
  const std::vector<FileRun> runs = file_runs(dataset, clips);
  for_each_from(*this, std::ssize(runs), [&](Index run) {
    ClipReader reader(dataset, cache.options().sample_rate, channel);
    for (Index i = runs[run].begin; i < runs[run].end; ++i) {
      try {
        stocks[i] = stock_clip(*this, clips[i], reader);
      } catch (const InputError& error) {
        problems[i] = dataset.place(dataset.clips[clips[i]]) + error.what();
      }
      tally.tick();
    }
  });
  refuse_files(dataset, std::move(problems));
  std::vector<std::string> silent;
  std::erase_if(stocks, [&](const Stock& stock) {
    if (stock.entry.takes == 0) silent.push_back(dataset.clips[stock.clip].title());
    return stock.entry.takes == 0;
  });
  if (!silent.empty()) observer.warn("files of digital silence are left out of training:" + indented_list(silent, 5));
  return stocks;
}

std::vector<Stock> CorpusBuilder::stock_variants(const std::vector<Stock>& originals,
                                                 const AugmentOptions& options) const {
  const Index rate = cache.options().sample_rate;
  const VariantMaker maker(dataset, options, rate);
  Selection clips;
  std::vector<Index> pieces;
  std::vector<CacheEntry> entries(dataset.clips.size());
  for (const Stock& stock : originals) {
    clips.push_back(stock.clip);
    pieces.push_back(std::ssize(cover(stock.entry.signal_samples, stock.entry.take_samples)));
    entries[stock.clip] = stock.entry;
  }
  const auto largest_size = [&](const Variant& variant) {
    Index samples = std::min(entries[variant.clip].signal_samples, entries[variant.clip].take_samples);
    if (variant.kind == Variant::Kind::split_shuffle) samples *= VariantMaker::shuffled_copies;
    return cache.bytes({std::ssize(cover(samples, cache.take_samples(samples))), cache.take_samples(samples)});
  };
  const std::vector<Variant> planned = maker.plan(clips, pieces);
  const auto jobs = fit_pool(planned, maker, largest_size, options.pool_gb * 1e9);
  size_t kept = 0;
  for (const std::vector<Variant>& job : jobs) kept += job.size();
  if (options.pool_gb > 0 && kept < planned.size()) {
    observer.warn(fmt::format("augment.pool_gb has room for {} of the {} augmented signals; raise it to use all", kept,
                              planned.size()));
  }

  std::vector<std::vector<Stock>> made(jobs.size());
  Tally tally(observer, "Augmenting", std::ssize(jobs));
  Selection sources;
  for (const std::vector<Variant>& job : jobs) sources.push_back(job[0].clip);
  const std::vector<FileRun> runs = file_runs(dataset, sources);
  for_each_from(*this, std::ssize(runs), [&](Index run) {
    ClipReader own(dataset, rate, channel);
    ClipReader partner(dataset, rate, channel);
    for (Index job = runs[run].begin; job < runs[run].end; ++job) {
      for (const Variant& variant : jobs[job]) {
        const Interval piece = source_piece(entries[variant.clip], variant.piece);
        const std::string key = maker.key(variant);
        std::optional<CacheEntry> entry = cache.find(key);
        if (!entry) entry = cache_signal(cache, key, make_variant(maker, variant, piece, own, partner));
        if (entry->takes > 0) {
          made[job].push_back({key, variant.clip, *entry, windows_in(piece.end - piece.begin, cache.options())});
        }
      }
      tally.tick();
    }
  });
  std::vector<Stock> stocks;
  for (std::vector<Stock>& own : made) std::ranges::move(own, std::back_inserter(stocks));
  return stocks;
}

void measure_standardisation(const FeatureCache& cache, const std::vector<Stock>& stocks, Tensors& tensors) {
  const FrontEndOptions& options = cache.options();
  if (options.standardise == FrontEndOptions::Standardise::none) return;
  const Index mels = options.n_mels;
  std::vector<double> sums(options.channels() * mels);
  std::vector<double> squares(sums.size());
  std::vector<double> counts(options.channels());
  std::vector<Index> ends;
  for (const Stock& stock : stocks) ends.push_back((ends.empty() ? 0 : ends.back()) + stock.entry.takes);

  const Index sampled = std::min<Index>(ends.back(), 2000);
  std::vector<uint16_t> halves;
  Buffer values;
  for (Index i = 0; i < sampled; ++i) {
    const Index take = spread(i, sampled, ends.back() - 1);
    const Index at = std::ranges::upper_bound(ends, take) - ends.begin();
    const FeatureLayout layout = options.layout(stocks[at].entry.take_samples);
    halves.resize(layout.size());
    cache.open(stocks[at].key).read((ends[at] - 1 - take) * 2 * layout.size(), halves.data(), 2 * layout.size());
    kernels::from_half(halves, values.grow(layout.size()));
    for (Index c = 0; c < layout.channels(); ++c) {
      counts[c] += static_cast<double>(layout.frames(c));
      for (Index row = layout.first_rows[c]; row < layout.first_rows[c + 1]; ++row) {
        for (Index mel = 0; mel < mels; ++mel) {
          const double value = values.data()[row * mels + mel];
          sums[c * mels + mel] += value;
          squares[c * mels + mel] += value * value;
        }
      }
    }
  }
  const Index pooled = options.standardise == FrontEndOptions::Standardise::channel ? mels : 1;
  for (Index i = 0; i < std::ssize(sums); i += pooled) {
    const double count = counts[i / mels] * static_cast<double>(pooled);
    const double mean = std::accumulate(&sums[i], &sums[i] + pooled, 0.0) / count;
    const double variance = std::accumulate(&squares[i], &squares[i] + pooled, 0.0) / count - mean * mean;
    // A band that is constant here, as above a low-rate source's range, must not blow up when other audio fills it.
    const double least = options.scale == FrontEndOptions::Scale::db ? 1 : 0.05;
    std::fill_n(tensors.at(input_mean).data() + i, pooled, static_cast<float>(mean));
    std::fill_n(tensors.at(input_scale).data() + i, pooled,
                static_cast<float>(1 / std::sqrt(std::max(variance, least * least))));
  }
}

}  // namespace soundmark
