#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <utility>

#include "base/numbers.h"

namespace soundmark {

/// Hears what long work has to say; this one ignores it. Calls may come from several threads at once.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void note(std::string_view /*text*/) {}
  virtual void warn(std::string_view /*text*/) {}

  /// `task` has done `done` of `total`. It has ended when they are equal.
  virtual void progress(std::string_view /*task*/, Index /*done*/, Index /*total*/, std::string_view /*detail*/) {}
};

/// Counts finished items for an observer. Threads may share it.
class Tally {
 public:
  Tally(Observer& observer, std::string task, Index total)
      : observer_(observer), task_(std::move(task)), total_(total) {}

  void tick() { observer_.progress(task_, ++done_, total_, {}); }

 private:
  Observer& observer_;
  std::string task_;
  Index total_;
  std::atomic<Index> done_ = 0;
};

}  // namespace soundmark
