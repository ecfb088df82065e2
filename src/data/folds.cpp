#include "data/folds.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"

namespace soundmark {
namespace {

/// Clips that must not be parted.
struct Bundle {
  Selection clips;
  uint64_t lot = UINT64_MAX;  ///< Drawn from the clips' names, to order bundles of one size.
};

std::vector<Bundle> bundle(const Dataset& dataset, const Selection& clips, Index seed) {
  std::vector<Index> leader(clips.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto root = [&](Index i) {
    while (leader[i] != i) i = leader[i] = leader[leader[i]];
    return i;
  };
  std::unordered_map<Index, Index> by_group;
  std::unordered_map<std::string_view, Index> by_content;
  for (Index i = 0; i < std::ssize(clips); ++i) {
    const Clip& clip = dataset.clips[clips[i]];
    const auto join = [&](Index other) { leader[root(i)] = root(other); };
    if (clip.group >= 0) join(by_group.try_emplace(clip.group, i).first->second);
    if (!clip.content.empty()) join(by_content.try_emplace(clip.content, i).first->second);
  }
  std::vector<Bundle> bundles(clips.size());
  for (Index i = 0; i < std::ssize(clips); ++i) {
    Bundle& own = bundles[root(i)];
    own.clips.push_back(clips[i]);
    own.lot = std::min(own.lot, Random(dataset.clips[clips[i]].title(), {seed}).bits());
  }
  std::erase_if(bundles, [](const Bundle& b) { return b.clips.empty(); });
  std::ranges::sort(bundles, {}, [](const Bundle& b) { return std::pair(-std::ssize(b.clips), b.lot); });
  return bundles;
}

/// The part of each bundle. Largest first, each goes to the part that has the least of its classes so far.
std::vector<Index> deal(const Dataset& dataset, const std::vector<Bundle>& bundles, Index parts) {
  std::vector<double> totals(dataset.labels.size());
  for (const Bundle& b : bundles) {
    for (const Index clip : b.clips) ++totals[dataset.clips[clip].label];
  }
  std::vector<std::vector<double>> held(parts, std::vector<double>(dataset.labels.size()));
  std::vector<Index> sizes(parts);
  std::vector<Index> assigned;
  for (const Bundle& b : bundles) {
    std::map<Index, double> shares;
    for (const Index clip : b.clips) shares[dataset.clips[clip].label] += 1 / totals[dataset.clips[clip].label];
    std::vector<std::pair<double, Index>> crowding;
    for (Index part = 0; part < parts; ++part) {
      crowding.emplace_back(0, sizes[part]);
      for (const auto& [label, share] : shares) crowding.back().first += share * held[part][label];
    }
    const Index best = std::ranges::min_element(crowding) - crowding.begin();
    for (const auto& [label, share] : shares) held[best][label] += share;
    sizes[best] += std::ssize(b.clips);
    assigned.push_back(best);
  }
  return assigned;
}

Fold fold_of(const std::vector<Bundle>& bundles, const std::vector<Index>& parts, Index part) {
  Fold fold{part + 1};
  for (size_t i = 0; i < bundles.size(); ++i) {
    std::ranges::copy(bundles[i].clips, std::back_inserter(parts[i] == part ? fold.test : fold.train));
  }
  std::ranges::sort(fold.train);
  std::ranges::sort(fold.test);
  return fold;
}

std::set<Index> distinct(const Dataset& dataset, const Selection& clips, Index Clip::* member) {
  std::set<Index> values;
  for (const Index clip : clips) values.insert(dataset.clips[clip].*member);
  return values;
}

std::string some_of(const std::vector<std::string>& names) {
  const Index shown = std::min<Index>(std::ssize(names), 8);
  return fmt::format("{}{}", fmt::join(names.begin(), names.begin() + shown, ", "),
                     std::ssize(names) > shown ? ", ..." : "");
}

void add_problems(const Dataset& dataset, const Fold& fold, std::vector<std::string>& problems) {
  const auto report = [&](const std::vector<std::string>& names, std::string_view noun, std::string_view what) {
    if (names.empty()) return;
    problems.push_back(
        fmt::format("fold {} has {} {}: {}", fold.number, counted(std::ssize(names), noun), what, some_of(names)));
  };
  const std::set<Index> trained_groups = distinct(dataset, fold.train, &Clip::group);
  std::vector<std::string> groups;
  for (const Index group : distinct(dataset, fold.test, &Clip::group)) {
    if (group >= 0 && trained_groups.contains(group)) groups.push_back(dataset.groups[group]);
  }
  report(groups, "location", "on both sides, which flatters its score");

  const auto identity = [&](Index i) {
    return dataset.clips[i].content.empty() ? dataset.clips[i].title() : dataset.clips[i].content;
  };
  std::unordered_set<std::string> trained_audio;
  for (const Index clip : fold.train) trained_audio.insert(identity(clip));
  std::vector<std::string> copies;
  for (const Index clip : fold.test) {
    if (trained_audio.contains(identity(clip))) copies.push_back(dataset.clips[clip].title());
  }
  report(copies, "test clip", "whose audio is also on the training side, which flatters its score");

  const std::set<Index> trained = distinct(dataset, fold.train, &Clip::label);
  const std::set<Index> tested = distinct(dataset, fold.test, &Clip::label);
  std::vector<std::string> untrained;
  std::vector<std::string> untested;
  for (Index label = 0; label < std::ssize(dataset.labels); ++label) {
    if (trained.contains(label) != tested.contains(label))
      (tested.contains(label) ? untrained : untested).push_back(dataset.labels[label]);
  }
  report(untrained, "class", "with no training clips, which can only be scored wrong");
  report(untested, "class", "with no test clips, for want of locations; its averages leave them out");
}

}  // namespace

std::vector<Fold> make_folds(const Dataset& dataset, const Selection& clips, Index count, Index seed) {
  const std::vector<Bundle> bundles = bundle(dataset, clips, seed);
  if (std::ssize(bundles) < count) {
    throw InputError("{} has {} with different audio, too few for {} folds; add some, or lower --folds", dataset.source,
                     counted(std::ssize(bundles), dataset.groups.empty() ? "clip" : "location"), count);
  }
  const std::vector<Index> parts = deal(dataset, bundles, count);
  std::vector<Fold> folds(count);
  for (Index part = 0; part < count; ++part) folds[part] = fold_of(bundles, parts, part);
  return folds;
}

Fold hold_out(const Dataset& dataset, const Selection& clips, double share, Index seed) {
  if (share == 0) return {0, clips};
  const std::vector<Bundle> bundles = bundle(dataset, clips, seed);
  const Index count = std::clamp<Index>(std::llround(1 / share), 2, 100);
  std::vector<Index> parts = deal(dataset, bundles, count);
  const Index chosen = Random("validation", {seed}).below(std::min(count, std::ssize(bundles)));
  const std::set<Index> trained = distinct(dataset, fold_of(bundles, parts, chosen).train, &Clip::label);
  for (size_t i = 0; i < bundles.size(); ++i) {
    if (!std::ranges::includes(trained, distinct(dataset, bundles[i].clips, &Clip::label))) parts[i] = -1;
  }
  return fold_of(bundles, parts, chosen);
}

Selection spread_sample(const Selection& all, Index most) {
  Selection sample(std::min(most, std::ssize(all)));
  for (Index i = 0; i < std::ssize(sample); ++i) sample[i] = all[spread(i, std::ssize(sample), std::ssize(all) - 1)];
  return sample;
}

std::vector<std::string> fold_problems(const Dataset& dataset, const std::vector<Fold>& folds) {
  std::vector<std::string> problems;
  for (const Fold& fold : folds) add_problems(dataset, fold, problems);
  if (const Index unknown = std::ranges::count(dataset.clips, -1, &Clip::group); unknown > 0 && !folds.empty()) {
    problems.push_back(
        fmt::format("{} no location, so scores may be optimistic: clips from one place can fall on both "
                    "sides of a split, and a model then gains by knowing the place. List the clips in a "
                    "table with a location column to prevent that",
                    counted(unknown, "clip") + (unknown == 1 ? " has" : " have")));
  }
  return problems;
}

}  // namespace soundmark
