#include "timeline/smoother.h"

#include "support/support.h"

namespace soundmark {
namespace {

using Evidence = std::vector<std::vector<float>>;

Evidence random_evidence(Index steps, Index classes, Random& random) {
  Evidence evidence(steps);
  for (std::vector<float>& step : evidence) step = noise(classes, random);
  return evidence;
}

double worth(const Evidence& evidence, const std::vector<Index>& path, double cost) {
  double total = 0;
  for (size_t t = 0; t < evidence.size(); ++t)
    total += evidence[t][path.at(t)] - (t > 0 && path[t] != path[t - 1] ? cost : 0);
  return total;
}

/// Also gives the most steps that were ever undecided.
std::pair<std::vector<Index>, Index> smoothed(const Evidence& evidence, double cost, Index lag) {
  Smoother smoother(cost, lag);
  std::vector<Index> path;
  Index most_open = 0;
  for (Index t = 0; t < std::ssize(evidence); ++t) {
    std::ranges::copy(smoother.push(evidence[t]), std::back_inserter(path));
    most_open = std::max(most_open, t + 1 - std::ssize(path));
  }
  std::ranges::copy(smoother.finish(), std::back_inserter(path));
  return {path, most_open};
}

TEST(Smoother, FindsTheBestOfAllPaths) {
  for (Index seed = 0; seed < 200; ++seed) {
    Random random("smoother", {seed});
    const Index steps = between(1, 8, random);
    const Evidence evidence = random_evidence(steps, 3, random);
    const double cost = random.uniform(0, 2);
    double best = -HUGE_VAL;
    std::vector<Index> path(steps);
    for (Index number = 0; number < std::llround(std::pow(3, steps)); ++number) {
      for (Index t = 0, rest = number; t < steps; ++t, rest /= 3) path[t] = rest % 3;
      best = std::max(best, worth(evidence, path, cost));
    }
    EXPECT_NEAR(worth(evidence, smoothed(evidence, cost, 100).first, cost), best, 1e-9) << seed;
  }
}

TEST(Smoother, DecidesEarlyByItselfAndNeverLaterThanItsLag) {
  Random random("smoother", {});
  const Evidence evidence = random_evidence(2000, 5, random);
  EXPECT_LT(smoothed(evidence, 1.5, 1000).second, 60);
  for (const Index lag : {0, 1, 4}) {
    const auto [path, most_open] = smoothed(evidence, 3, lag);
    EXPECT_EQ(path.size(), evidence.size());
    EXPECT_EQ(most_open, lag);
  }
}

}  // namespace
}  // namespace soundmark
