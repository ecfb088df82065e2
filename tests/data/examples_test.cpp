#include <future>
#include <set>

#include "data/sampler.h"
#include "data/table.h"
#include "data/variants.h"
#include "recipe/adaptation.h"
#include "support/support.h"

namespace soundmark {
namespace {

FrontEndOptions three_resolutions() {
  return {.sample_rate = 8000, .window_s = 4, .n_fft = {128, 256, 1024}, .hop_length = {0}, .segment_frames = 20};
}

std::vector<Stock> some_stocks() {
  std::vector<Stock> stocks(7, {.entry = {1, 32000}});
  stocks[2] = {.entry = {3, 32000}, .windows = 3};
  return stocks;
}

TEST(Sampler, DrawsEachSignalInProportionInEveryEpoch) {
  const FrontEndOptions front_end = three_resolutions();
  const std::vector<Stock> stocks = some_stocks();
  Sampler sampler(front_end, stocks, {.batch_size = 6, .crops = 2});
  ASSERT_EQ(sampler.steps_per_epoch(), 3);
  for (Index epoch = 0; epoch < 3; ++epoch) {
    std::vector<Index> draws(7);
    for (Index step = 0; step < 3; ++step) {
      for (const Index stock : sampler.draw(3 * epoch + step, 0, 6).stocks) ++draws[stock];
    }
    EXPECT_EQ(draws, (std::vector<Index>{2, 2, 6, 2, 2, 2, 2}));
  }
}

TEST(Sampler, BalancesClassesAndKeepsAnEpochsLength) {
  const FrontEndOptions front_end = three_resolutions();
  const std::vector<Stock> stocks = some_stocks();
  const std::vector<Index> classes = {0, 0, 0, 0, 0, 0, 1};
  const std::vector<Index> amounts = {1, 1, 3, 1, 1, 1, 1};
  Sampler sampler(front_end, stocks, {.batch_size = 9, .factors = balancing_factors(classes, amounts, 1)});
  ASSERT_EQ(sampler.steps_per_epoch(), 1);
  std::vector<double> draws(7);
  for (Index step = 0; step < 1000; ++step) {
    for (const Index stock : sampler.draw(step, 0, 9).stocks) draws[stock] += 1 / 9000.0;
  }
  EXPECT_NEAR(draws[6], 1 / 2.0, 0.01);
  EXPECT_NEAR(draws[2], 3 / 16.0, 0.01);
  EXPECT_NEAR(draws[0], 1 / 16.0, 0.01);
}

TEST(Sampler, GivesTheSameExamplesInAnyOrderAndInParts) {
  const FrontEndOptions front_end = three_resolutions();
  const std::vector<Stock> stocks = some_stocks();
  Sampler first(front_end, stocks, {.batch_size = 4});
  Sampler second(front_end, stocks, {.batch_size = 4});
  second.draw(90, 0, 4);
  EXPECT_EQ(first.draw(7, 0, 4).part(2, 2).first_rows, second.draw(7, 2, 2).first_rows);
}

TEST(Sampler, KnowsAnEpochsLengthWhileAnotherThreadDraws) {
  const FrontEndOptions front_end = three_resolutions();
  const std::vector<Stock> stocks = some_stocks();
  Sampler sampler(front_end, stocks, {.batch_size = 900, .crops = 100});
  const auto drawing = std::async(std::launch::async, [&] {
    for (Index step = 0; step < 2000; ++step) sampler.draw(step, 0, 1);
  });
  while (drawing.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    ASSERT_EQ(sampler.steps_per_epoch(), 1);
}

TEST(Sampler, StartsResolutionsTogetherUnlessToldOtherwise) {
  const FrontEndOptions front_end = three_resolutions();
  const FeatureLayout layout = front_end.layout(32000);
  const std::vector<Stock> stocks = some_stocks();
  for (const bool independent : {false, true}) {
    const Crops crops =
        Sampler(front_end, stocks, {.batch_size = 200, .crops = 30, .independent_starts = independent}).draw(0, 0, 200);
    Index furthest = 0;
    for (Index i = 0; i < 200; ++i) {
      const auto start = [&](Index c) { return crops.first_rows[3 * i + c] % layout.rows() - layout.first_rows[c]; };
      for (Index c = 0; c < 3; ++c) ASSERT_TRUE(start(c) >= 0 && start(c) + 20 <= layout.frames(c));
      furthest = std::max(furthest, std::abs(start(0) * 64 - start(2) * 512));
    }
    EXPECT_EQ(furthest < 512, !independent);
  }
}

TEST(PlaceRemix, PairsAllLocationsOfAClassOnceWithinTheTrainingSide) {
  Dataset dataset;
  Selection training;
  for (Index i = 0; i < 24; ++i) {
    dataset.clips.push_back({.label = i / 12, .group = i / 2, .content = fmt::to_string(i)});
    if (i % 12 < 8) training.push_back(i);
  }
  const VariantMaker maker(dataset, {.place_remix = true}, 8000);
  std::multiset<std::pair<Index, Index>> pairs;
  for (const Variant& variant : maker.plan(training, std::vector<Index>(training.size(), 1))) {
    EXPECT_TRUE(variant.clip % 12 < 8 && variant.partner % 12 < 8);
    pairs.insert(std::minmax({variant.clip / 2, variant.partner / 2}));
    EXPECT_EQ(maker.make(variant, Signal{1, 0}, Signal{0, -0.5F}), (Signal{0.5F, -0.25F}));
  }
  const std::multiset<std::pair<Index, Index>> expected = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3},
                                                           {6, 7}, {6, 8}, {6, 9}, {7, 8}, {7, 9}, {8, 9}};
  EXPECT_EQ(pairs, expected);
}

TEST(Table, AnyTextSurvivesARoundTripAndNeverStartsAFormula) {
  const TemporaryFolder folder;
  const std::vector<std::string> pieces = {"a", "é", ",", ";", "\t", "\"", "\n", "=", "+", "-", "@", " "};
  for (Index seed = 0; seed < 200; ++seed) {
    Random random("table", {seed});
    std::vector<std::string> cells(3);
    for (std::string& cell : cells)
      cell = random.pick<std::string>({"x", "=", "\"", ",", "@"}) + random.pick(pieces) + random.pick(pieces) + "z";
    const char separator = seed % 2 == 0 ? ',' : '\t';
    const std::string line = table_line(cells, separator);
    EXPECT_FALSE(line.starts_with('=') || line.starts_with("\"=") || line.starts_with('@')) << line;
    write_file(folder / "table", table_line(std::vector<std::string>{"one", "two", "three"}, separator) + line,
               Durability::cached);
    EXPECT_EQ(read_table(folder / "table").at(1).cells, cells) << line;
  }
}

}  // namespace
}  // namespace soundmark
