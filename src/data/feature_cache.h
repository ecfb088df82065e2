#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/files.h"
#include "dsp/front_end.h"

namespace soundmark {

/// What the cache holds for one signal: the features of `takes` pieces of one length, in half precision.
struct CacheEntry {
  Index takes = 0;  ///< Pieces of digital silence are left out, so there may be none.
  Index take_samples = 0;
  Index signal_samples = 0;
  Index flawed = 0;  ///< 1 if decoding the file gave a warning.
};

/// $XDG_CACHE_HOME/soundmark, or ~/.cache/soundmark.
Path default_cache_folder();

/// Features on disk, under a key that the caller makes from the audio's content. Each setting of the front end has its
/// own folder. An entry is whole or absent, so threads and processes may share a cache.
class FeatureCache {
 public:
  /// Gives `length` samples from `start`, repeating a signal that is too short.
  using Source = std::function<std::span<const float>(Index start, Index length)>;

  /// `channel` is the one that the signals are decoded from, or 0 for the mean.
  FeatureCache(const Path& root, const FrontEndOptions& options, Index channel);

  const Path& folder() const { return folder_; }
  const FrontEndOptions& options() const { return front_end_.options(); }

  /// The length of the pieces that a signal is cut into. It is the window if features are relative to that. Otherwise
  /// it is up to ten seconds, so that a segment can start anywhere.
  Index take_samples(Index signal_samples) const;

  Index bytes(const CacheEntry& entry) const;
  std::optional<CacheEntry> find(const std::string& key) const;
  CacheEntry add(const std::string& key, Index signal_samples, const Source& source, bool flawed) const;

  /// The rows of an entry: the layout of its first take, then that of the next.
  InputFile open(const std::string& key) const { return InputFile(path(key)); }

 private:
  Path path(const std::string& key) const { return folder_ / key.substr(0, 2) / key; }

  FrontEnd front_end_;
  Path folder_;
};

}  // namespace soundmark
