#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/augment_options.h"
#include "data/dataset.h"
#include "dsp/effects.h"

namespace soundmark {

/// An augmented signal, described by what it is made from.
struct Variant {
  enum class Kind { split_shuffle, pitch_shift, time_stretch, microphone, place_remix };

  Kind kind = Kind::split_shuffle;
  Index clip = 0;
  Index piece = 0;  ///< Of the pieces that the clip is cut into.
  Index copy = 0;
  Index partner = -1;  ///< The other clip of a place remix.

  std::string_view name() const;
};

/// Plans and makes variants. Each is a function of its sources' bytes and not of the run's seed, so that folds and
/// seeds share one pool. Threads may share the maker.
class VariantMaker {
 public:
  /// A split-shuffled signal is this many times as long as its source.
  static constexpr Index shuffled_copies = 4;

  /// Reads the microphone responses. `dataset` must outlive the maker, and its clips must be fingerprinted.
  VariantMaker(const Dataset& dataset, AugmentOptions options, Index sample_rate);

  /// All variants that the options ask for. `pieces` has a count for each of `clips`.
  std::vector<Variant> plan(const Selection& clips, const std::vector<Index>& pieces) const;

  /// A hash of everything that the variant's samples depend on.
  std::string key(const Variant& variant) const;

  /// `partner` is used by a place remix only, and is as long as `samples`.
  Signal make(const Variant& variant, std::span<const float> samples, std::span<const float> partner) const;

 private:
  void plan_remixes(const Selection& clips, const std::vector<Index>& pieces, std::vector<Variant>& variants) const;

  const Dataset& dataset_;
  AugmentOptions options_;
  Index sample_rate_;
  std::vector<Signal> responses_;
  std::string responses_key_;
};

}  // namespace soundmark
