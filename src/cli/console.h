#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/observer.h"
#include "base/stopwatch.h"

namespace soundmark {

/// Results go to standard output, and all else to standard error. Progress is a bar on a terminal, and a line now and
/// then anywhere else.
class Console : public Observer {
 public:
  /// `quiet` leaves out notes and progress.
  explicit Console(bool quiet);
  ~Console() override;

  void note(std::string_view text) override;
  void warn(std::string_view text) override;
  void progress(std::string_view task, Index done, Index total, std::string_view detail) override;

  void error(std::string_view text);

  /// Throws Error if standard output cannot take it.
  void result(std::string_view text);

  /// Makes the work go on when the reader of standard output has gone, as `head` does, where it would else end at once.
  void outlast_reader();

  /// Leaves out warnings too, for the ranks that would only repeat the first one's.
  void mute() { quiet_ = muted_ = true; }

  /// Those so far, each once.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Bar;
  void say(std::string_view prefix, std::string_view text);
  void erase_bar();

  bool quiet_;
  bool muted_ = false;
  bool outlasts_reader_ = false;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  std::unique_ptr<Bar> bar_;  ///< While one is on the screen.
  std::string task_;
  Index first_done_ = 0;
  Stopwatch task_time_;
  double shown_s_ = 0;
};

}  // namespace soundmark
