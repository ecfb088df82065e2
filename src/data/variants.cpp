#include "data/variants.h"

#include <algorithm>
#include <array>
#include <map>

#include "audio/audio_files.h"
#include "audio/recording.h"
#include "base/error.h"
#include "base/hash.h"

namespace soundmark {

using Kind = Variant::Kind;

std::string_view Variant::name() const {
  constexpr std::array names = {"split-shuffle", "pitch-shift", "time-stretch", "microphone", "place-remix"};
  return names.at(static_cast<size_t>(kind));
}

VariantMaker::VariantMaker(const Dataset& dataset, AugmentOptions options, Index sample_rate)
    : dataset_(dataset), options_(std::move(options)), sample_rate_(sample_rate) {
  if (options_.microphones.empty()) return;
  Hash hash;
  for (const Path& path : find_audio(options_.microphones)) {
    Recording recording(path, sample_rate_, 1);
    if (recording.info().silent) throw InputError("the microphone response {} is silent", path);
    const std::span<const float> response = recording.piece(0, std::min(recording.size(), sample_rate_));
    responses_.emplace_back(response.begin(), response.end());
    hash.add(bytes_of(response));
  }
  if (responses_.empty()) throw InputError("augment.microphones: {} holds no audio files", options_.microphones);
  responses_key_ = hash.hex();
}

std::vector<Variant> VariantMaker::plan(const Selection& clips, const std::vector<Index>& pieces) const {
  std::vector<Kind> kinds;
  if (options_.split_shuffle) kinds.push_back(Kind::split_shuffle);
  if (options_.pitch_shift > 0) kinds.push_back(Kind::pitch_shift);
  if (options_.time_stretch > 0) kinds.push_back(Kind::time_stretch);
  if (!responses_.empty()) kinds.push_back(Kind::microphone);
  std::vector<Variant> variants;
  for (size_t i = 0; i < clips.size(); ++i) {
    for (Index n = 0; n < pieces[i] * options_.copies; ++n) {
      for (const Kind kind : kinds) variants.push_back({kind, clips[i], n / options_.copies, n % options_.copies});
    }
  }
  if (options_.place_remix) plan_remixes(clips, pieces, variants);
  return variants;
}

void VariantMaker::plan_remixes(const Selection& clips, const std::vector<Index>& pieces,
                                std::vector<Variant>& variants) const {
  // For each class and location, positions in `clips`. A clip without a location is a place of its own.
  std::map<Index, std::map<Index, std::vector<Index>>> classes;
  for (Index i = 0; i < std::ssize(clips); ++i) {
    const Clip& clip = dataset_.clips[clips[i]];
    if (pieces[i] > 0) classes[clip.label][clip.group >= 0 ? clip.group : -1 - i].push_back(i);
  }
  for (const auto& [label, by_location] : classes) {
    std::vector<const std::vector<Index>*> places;
    Index total = 0;
    for (const auto& [location, members] : by_location) {
      places.push_back(&members);
      total += std::ssize(members);
    }
    // In a shuffled ring, each place is paired with its neighbours, nearest first. That gives every pair once, unless
    // there are more than three pairs for each clip of the class, and then it gives all places equally many.
    Random random("place remix", {});
    std::ranges::sort(places, {}, [&](const auto* members) { return dataset_.clips[clips[members->front()]].content; });
    random.shuffle(places);
    const Index count = std::ssize(places);
    for (Index pair = 0; pair < std::min(count * (count - 1) / 2, 3 * total); ++pair) {
      const Index first = random.pick(*places[pair % count]);
      const Index second = random.pick(*places[(pair + pair / count + 1) % count]);
      variants.push_back({Kind::place_remix, clips[first], random.below(pieces[first]), 0, clips[second]});
    }
  }
}

std::string VariantMaker::key(const Variant& variant) const {
  std::string setting;
  if (variant.kind == Kind::pitch_shift) setting = fmt::to_string(options_.pitch_shift);
  if (variant.kind == Kind::time_stretch) setting = fmt::to_string(options_.time_stretch);
  if (variant.kind == Kind::microphone) setting = responses_key_;
  if (variant.kind == Kind::place_remix) setting = dataset_.clips[variant.partner].content;
  return hash_text(fmt::format("{} {} {} {} {} {}", dataset_.clips[variant.clip].content, variant.name(), variant.piece,
                               variant.copy, options_.split_shuffle, setting));
}

Signal VariantMaker::make(const Variant& variant, std::span<const float> samples,
                          std::span<const float> partner) const {
  Random random(key(variant), {});
  const auto shuffled = [&](std::span<const float> source, Index copies) {
    return shuffle_pieces(source, split_at_quiet(source, sample_rate_, 10), copies * std::ssize(source),
                          sample_rate_ / 100, random);
  };
  if (variant.kind == Kind::split_shuffle) return shuffled(samples, shuffled_copies);

  // The paper shuffles ahead of everything else.
  const auto prepared = [&](std::span<const float> source) {
    return options_.split_shuffle ? shuffled(source, 1) : Signal(source.begin(), source.end());
  };
  Signal signal = prepared(samples);
  if (variant.kind == Kind::pitch_shift) return pitch_shift(signal, 1 + options_.pitch_shift * random.uniform(-1, 1));
  if (variant.kind == Kind::time_stretch)
    return time_stretch(signal, 1 + options_.time_stretch * random.uniform(-1, 1));
  if (variant.kind == Kind::microphone) {
    Signal coloured = convolve(signal, random.pick(responses_));
    match_level(coloured, signal);
    return coloured;
  }
  std::ranges::transform(signal, prepared(partner), signal.begin(), [](float a, float b) { return (a + b) / 2; });
  return signal;
}

}  // namespace soundmark
