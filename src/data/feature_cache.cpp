#include "data/feature_cache.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/hash.h"
#include "kernels/elementwise.h"
#include "kernels/layout.h"

namespace soundmark {
namespace {

/// Raise this when decoding, features or augmentation change, so that older entries are not used.
constexpr int cache_version = 2;

std::string settings_key(FrontEndOptions options, Index channel) {
  // These apply after the cache.
  options.standardise = {};
  options.segment_frames = options.segments = 0;
  options.vote = options.mean_logits = options.skip_silence = false;
  return hash_text(fmt::format("{} {} {}", cache_version, channel, Fields::identity(options))).substr(0, 16);
}

}  // namespace

Path default_cache_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache && *cache != 0) return Path(cache) / "soundmark";
  if (const char* home = std::getenv("HOME"); home && *home != 0) return Path(home) / ".cache" / "soundmark";
  throw UsageError("HOME is not set, so there is no place for the feature cache; give one with --cache");
}

FeatureCache::FeatureCache(const Path& root, const FrontEndOptions& options, Index channel)
    : front_end_(options), folder_(root / settings_key(options, channel)) {}

Index FeatureCache::take_samples(Index signal_samples) const {
  const Index window = options().window_samples();
  return options().peak_normalise ? window
                                  : std::clamp(signal_samples, window, std::max(window, 10 * options().sample_rate));
}

Index FeatureCache::bytes(const CacheEntry& entry) const {
  return entry.takes * options().layout(entry.take_samples).size() * Index{sizeof(uint16_t)};
}

// The entry's description follows its rows, since the number of takes is known only at the end.
std::optional<CacheEntry> FeatureCache::find(const std::string& key) const {
  std::error_code ignored;
  if (!is_regular_file(path(key), ignored)) return std::nullopt;
  const InputFile file = open(key);
  CacheEntry entry;
  const Index rows_size = file.size() - Index{sizeof(entry)};
  if (rows_size < 0) return std::nullopt;
  file.read(rows_size, &entry, sizeof(entry));
  const bool whole = entry.take_samples == take_samples(entry.signal_samples) && entry.takes >= 0 &&
                     entry.takes <= rows_size && bytes(entry) == rows_size;
  return whole ? std::optional(entry) : std::nullopt;
}

CacheEntry FeatureCache::add(const std::string& key, Index signal_samples, const Source& source, bool flawed) const {
  CacheEntry entry{0, take_samples(signal_samples), signal_samples, flawed ? 1 : 0};
  const Index size = options().layout(entry.take_samples).size();
  thread_local Buffer scratch;
  thread_local Buffer features;
  std::vector<uint16_t> halves(size);
  OutputFile file(path(key), Durability::cached);
  for (const Index start : cover(signal_samples, entry.take_samples)) {
    const std::span<const float> take = source(start, entry.take_samples);
    if (kernels::peak(take) == 0) continue;
    front_end_.compute(take, features.grow(size), scratch);
    kernels::to_half({features.data(), halves.size()}, halves.data());
    file.write(bytes_of(halves));
    ++entry.takes;
  }
  file.write(bytes_of(std::span(&entry, 1)));
  file.commit();
  return entry;
}

}  // namespace soundmark
