#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/numbers.h"

namespace soundmark {

/// The processors that this process may use: its CPU affinity, cut to its control group's quota.
Index available_threads();

/// Threads that share out loops. The calling thread is one of them, and after a fork the only one.
class ThreadPool {
 public:
  explicit ThreadPool(Index threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  Index size() const { return std::ssize(workers_) + 1; }

  /// How many threads a loop started now would get: one if the pool is in another loop.
  Index idle() const { return busy_ || forked() ? 1 : size(); }

  /// Calls `task` with 0 to count - 1, started in that order, and waits. If a task throws, no more are started and the
  /// exception of the lowest one is rethrown. While the pool is in another loop, the caller does all the work.
  void for_each(Index count, const std::function<void(Index)>& task);

  /// Calls `produce` in parallel, and `consume` with each result in order, one at a time, as soon as it can.
  template <class Result>
  void in_order(Index count, const std::function<Result(Index)>& produce,
                const std::function<void(Index, Result&)>& consume) {
    std::vector<std::unique_ptr<Result>> results(count);
    std::mutex mutex;
    Index next = 0;
    for_each(count, [&](Index i) {
      auto result = std::make_unique<Result>(produce(i));
      const std::scoped_lock lock(mutex);
      results[i] = std::move(result);
      for (; next < count && results[next]; ++next) {
        const std::unique_ptr<Result> ready = std::move(results[next]);
        consume(next, *ready);
      }
    });
  }

 private:
  bool forked() const;
  void serve();
  void work();

  std::vector<std::thread> workers_;
  int process_;
  std::atomic<bool> busy_ = false;
  std::atomic<Index> next_ = 0;

  std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  const std::function<void(Index)>* task_ = nullptr;
  Index count_ = 0;
  Index round_ = 0;
  Index working_ = 0;
  bool closing_ = false;
  std::exception_ptr failure_;
  Index failed_at_ = 0;
};

}  // namespace soundmark
