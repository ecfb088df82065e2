#include "base/thread_pool.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>

namespace soundmark {

Index available_threads() {
  cpu_set_t allowed;
  Index threads = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                       : Index{std::thread::hardware_concurrency()};
  // A quota may be set on the process's own control group or on any above it. "max" fails to read as a number.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
      Index quota = 0;
      Index period = 0;
      if (std::ifstream("/sys/fs/cgroup" / group / "cpu.max") >> quota >> period && period > 0) {
        threads = std::min(threads, ceil_div(quota, period));
      }
      if (group.empty()) break;
    }
  }
  return std::max<Index>(threads, 1);
}

bool ThreadPool::forked() const { return getpid() != process_; }

ThreadPool::ThreadPool(Index threads) : process_(getpid()) {
  for (Index i = 1; i < threads; ++i) workers_.emplace_back([this] { serve(); });
}

ThreadPool::~ThreadPool() {
  // The workers stayed in the parent. Joining them, or destroying what they wait on, would never return.
  if (forked()) {
    for (std::thread& worker : workers_) std::construct_at(&worker);
    std::construct_at(&changed_);
    return;
  }
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::for_each(Index count, const std::function<void(Index)>& task) {
  if (count <= 1 || workers_.empty() || forked() || busy_.exchange(true)) {
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }
  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  next_ = 0;
  working_ = std::ssize(workers_);
  ++round_;
  lock.unlock();
  changed_.notify_all();
  work();
  lock.lock();
  changed_.wait(lock, [&] { return working_ == 0; });
  const std::exception_ptr failure = std::exchange(failure_, nullptr);
  busy_ = false;
  if (failure) std::rethrow_exception(failure);
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  for (Index done = 0;; ++done) {
    changed_.wait(lock, [&] { return closing_ || round_ > done; });
    if (closing_) return;
    lock.unlock();
    work();
    lock.lock();
    if (--working_ == 0) changed_.notify_all();
  }
}

void ThreadPool::work() {
  for (Index i = next_++; i < count_; i = next_++) {
    try {
      (*task_)(i);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      next_ = count_;
      if (!failure_ || i < failed_at_) {
        failure_ = std::current_exception();
        failed_at_ = i;
      }
    }
  }
}

}  // namespace soundmark
