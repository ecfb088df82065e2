#include "data/folds.h"

#include <map>
#include <set>

#include "support/support.h"

namespace soundmark {
namespace {

/// Each class has `locations`, each with a few clips. Some clips are copies of others.
Dataset any_dataset(Index classes, Index locations, Random& random) {
  Dataset dataset;
  for (Index label = 0; label < classes; ++label) {
    dataset.labels.push_back(fmt::format("class{}", label));
    for (Index location = 0; location < locations; ++location) {
      dataset.groups.push_back(fmt::format("place{}-{}", label, location));
      for (Index i = between(1, 6, random); i > 0; --i) {
        const std::string name = fmt::format("{}-{}.wav", dataset.groups.back(), i);
        const bool copy = !dataset.clips.empty() && random.chance(0.01);
        dataset.clips.push_back(
            {name, 0, label, std::ssize(dataset.groups) - 1, -1, copy ? random.pick(dataset.clips).content : name});
      }
    }
  }
  return dataset;
}

void expect_disjoint(const Dataset& dataset, const Fold& fold) {
  std::set<Index> groups;
  std::set<std::string> contents;
  for (const Index clip : fold.train) {
    groups.insert(dataset.clips[clip].group);
    contents.insert(dataset.clips[clip].content);
  }
  for (const Index clip : fold.test) {
    EXPECT_FALSE(groups.contains(dataset.clips[clip].group));
    EXPECT_FALSE(contents.contains(dataset.clips[clip].content));
  }
  EXPECT_EQ(fold.train.size() + fold.test.size(), dataset.clips.size());
}

TEST(Folds, NeverPartALocationOrACopyAndTestEachClipOnce) {
  for (Index seed = 0; seed < 40; ++seed) {
    Random random("folds", {seed});
    const Dataset dataset = any_dataset(between(2, 6, random), between(12, 30, random), random);
    const Index count = between(2, 5, random);
    Selection tested;
    for (const Fold& fold : make_folds(dataset, dataset.all(), count, seed)) {
      expect_disjoint(dataset, fold);
      tested.insert(tested.end(), fold.test.begin(), fold.test.end());
      for (Index label = 0; label < std::ssize(dataset.labels); ++label) {
        const Index here = std::ranges::count(fold.test, label, [&](Index clip) { return dataset.clips[clip].label; });
        EXPECT_LE(std::abs(here - std::ranges::count(dataset.clips, label, &Clip::label) / count), 8)
            << "seed " << seed;
      }
    }
    std::ranges::sort(tested);
    EXPECT_EQ(tested, dataset.all());
  }
}

TEST(Folds, DoNotDependOnTheOrderOfTheList) {
  Random random("order", {});
  Dataset dataset = any_dataset(4, 9, random);
  const auto fold_by_name = [&] {
    std::map<std::string, Index> numbers;
    for (const Fold& fold : make_folds(dataset, dataset.all(), 3, 0)) {
      for (const Index clip : fold.test) numbers[dataset.clips[clip].name] = fold.number;
    }
    return numbers;
  };
  const auto before = fold_by_name();
  random.shuffle(dataset.clips);
  EXPECT_EQ(fold_by_name(), before);
}

TEST(HoldOut, TakesWholeLocationsAndLeavesEveryClassSome) {
  for (Index seed = 0; seed < 40; ++seed) {
    Random random("validation", {seed});
    const Dataset dataset = any_dataset(5, between(1, 12, random), random);
    const Fold split = hold_out(dataset, dataset.all(), 0.2, seed);
    expect_disjoint(dataset, split);
    std::set<Index> labels;
    for (const Index clip : split.train) labels.insert(dataset.clips[clip].label);
    EXPECT_EQ(labels.size(), 5);
    if (dataset.groups.size() < 40) continue;
    EXPECT_NEAR(static_cast<double>(split.test.size()) / static_cast<double>(dataset.clips.size()), 0.2, 0.08);
  }
}

}  // namespace
}  // namespace soundmark
