#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <system_error>

#include "base/error.h"
#include "base/text.h"
#include "report/text_table.h"

namespace soundmark {
namespace {

constexpr size_t bar_width = 16;

}  // namespace

struct Console::Bar {
  indicators::ProgressBar bar{indicators::option::BarWidth{bar_width}, indicators::option::Stream{std::cerr}};
};

Console::Console(bool quiet) : quiet_(quiet) {}

Console::~Console() { erase_bar(); }

void Console::erase_bar() {
  if (bar_) std::cerr << "\r\033[K";
  bar_.reset();
}

void Console::say(std::string_view prefix, std::string_view text) {
  erase_bar();
  std::cerr << fmt::format("{}{}\n", prefix, printable(text, true));
}

void Console::note(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (!quiet_) say("", text);
}

void Console::warn(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (muted_ || std::ranges::count(warnings_, text) > 0) return;
  if (warnings_.size() < 100) warnings_.emplace_back(text);
  say("warning: ", text);
}

void Console::error(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  say("error: ", text);
}

void Console::outlast_reader() {
  std::signal(SIGPIPE, SIG_IGN);
  outlasts_reader_ = true;
}

void Console::result(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (isatty(STDOUT_FILENO) != 0) erase_bar();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    if (errno == EPIPE && outlasts_reader_) return;
    throw Error("the results cannot be written: {}", std::generic_category().message(errno));
  }
}

void Console::progress(std::string_view task, Index done, Index total, std::string_view detail) {
  if (quiet_) return;
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  const std::scoped_lock lock(mutex_);
  if (task != task_) {
    task_ = task;
    first_done_ = done;
    task_time_ = {};
    shown_s_ = 0;
  }
  const double seconds = task_time_.seconds();
  if (done == total) {
    erase_bar();
    if (!detail.empty()) say("", fmt::format("{} {}/{}: {}", task, done, total, detail));
    task_.clear();
    return;
  }
  if (seconds < shown_s_ + (terminal ? 0.2 : std::clamp(seconds / 4, 5.0, 60.0)) || done <= first_done_) return;
  shown_s_ = seconds;
  const double left_s = seconds * static_cast<double>(total - done) / static_cast<double>(done - first_done_);
  const std::string status = fmt::format("{}/{}, {} left{}{}", done, total, duration_text(std::ceil(left_s)),
                                         detail.empty() ? "" : ": ", detail);
  if (!terminal) {
    say("", fmt::format("{} {}", task, status));
    return;
  }
  // A line that wrapped could not be drawn over.
  const size_t used = task.size() + bar_width + 6;
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const size_t room = std::max<size_t>(window.ws_col > 0 ? window.ws_col : 80, used) - used;
  if (!bar_) bar_ = std::make_unique<Bar>();
  bar_->bar.set_option(indicators::option::PrefixText{task_ + " "});
  bar_->bar.set_option(indicators::option::PostfixText{fmt::format("{:<{}}", status.substr(0, room), room)});
  bar_->bar.set_progress(100 * done / total);
}

}  // namespace soundmark
