#include <sched.h>

#include <atomic>
#include <numeric>

#include "base/files.h"
#include "base/thread_pool.h"
#include "support/support.h"

namespace soundmark {
namespace {

TEST(Random, DependsOnPurposeAndCoordinatesAlone) {
  EXPECT_EQ(Random("crop", {1, 2}).bits(), Random("crop", {1, 2}).bits());
  EXPECT_NE(Random("crop", {1, 2}).bits(), Random("crop", {2, 1}).bits());
  EXPECT_NE(Random("crop", {1, 2}).bits(), Random("order", {1, 2}).bits());
}

TEST(Random, BetaHasItsVariance) {
  for (const double alpha : {0.01, 0.3, 0.4, 2.0}) {
    double squares = 0;
    for (Index i = 0; i < 40000; ++i) squares += std::pow(Random("beta", {i}).beta(alpha) - 0.5, 2);
    EXPECT_NEAR(squares / 40000, 1 / (8 * alpha + 4), 0.002) << alpha;
  }
}

TEST(ThreadPool, ConsumesInOrderAndRunsNestedLoops) {
  ThreadPool threads(4);
  std::vector<Index> sums;
  const auto produce = [&](Index i) {
    std::atomic<Index> sum = 0;
    threads.for_each(i + 1, [&](Index j) { sum += j; });
    return sum.load();
  };
  threads.in_order<Index>(200, produce, [&](Index, Index sum) { sums.push_back(sum); });
  ASSERT_EQ(sums.size(), 200);
  for (Index i = 0; i < 200; ++i) EXPECT_EQ(sums[i], i * (i + 1) / 2);
}

TEST(ThreadPool, RethrowsTheLowestFailureAndStaysUsable) {
  ThreadPool threads(4);
  const auto fail_from_7 = [](Index i) {
    if (i >= 7) throw Error("task {}.", i);
  };
  for (int round = 0; round < 50; ++round) EXPECT_TRUE(refuses([&] { threads.for_each(100, fail_from_7); }, "task 7."));
}

TEST(ThreadPool, CountsOnlyTheProcessorsThatItMayUse) {
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(available_threads(), 1);
  }).join();
}

TEST(OutputFile, IsWholeOrAbsent) {
  const TemporaryFolder folder;
  write_file(folder / "result", "first");
  {
    OutputFile file(folder / "result");
    file.write("second, but never committed");
  }
  EXPECT_EQ(read_file(folder / "result", 100), "first");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(OutputLock, AdmitsOneAtATime) {
  const TemporaryFolder folder;
  {
    const OutputLock first(folder / "model");
    EXPECT_TRUE(refuses([&] { const OutputLock second(folder / "model"); }, "another run"));
  }
  EXPECT_NO_THROW(OutputLock{folder / "model"});
}

TEST(OutputFile, IsClearedAwayOnlyOnceAbandoned) {
  const TemporaryFolder folder;
  OutputFile open(folder / "open");
  const Path killed = folder / ".killed.0123456789abcdef.partial";
  const Path recent = folder / ".recent.0123456789abcdef.partial";
  for (const Path& path : {killed, folder / ".users.partial"}) write_file(path, "half");
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    last_write_time(entry.path(), entry.last_write_time() - std::chrono::hours(2));
  }
  write_file(recent, "half");
  remove_abandoned_files(folder.path());
  open.commit();
  EXPECT_FALSE(exists(killed));
  EXPECT_TRUE(exists(recent) && exists(folder / ".users.partial"));
}

}  // namespace
}  // namespace soundmark
