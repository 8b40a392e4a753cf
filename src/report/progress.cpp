#include "report/progress.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>

#include "base/terminal.h"
#include "report/log.h"

namespace mylna::report {

Progress::Pause::Pause(Progress& progress) : progress_(progress.has_line_ ? &progress : nullptr) {
  if (progress_ == nullptr) return;
  const std::lock_guard lock(progress.mutex_);
  ++progress.pauses_;
  if (std::exchange(progress.is_drawn_, false)) progress.sink_.write(kEraseLine);
}

Progress::Pause::~Pause() {
  if (progress_ == nullptr || !progress_->has_line_) return;
  const std::lock_guard lock(progress_->mutex_);
  --progress_->pauses_;
}

void Progress::start() { has_line_ = options_.progress != options::When::kNo && sink_.is_terminal(); }

std::chrono::milliseconds Progress::elapsed() const {
  return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start_);
}

bool Progress::is_due() const {
  if (!is_on()) return false;
  const std::chrono::seconds interval(options_.progress_interval);
  const auto now = elapsed();
  return (has_line_ && now >= line_due_.load()) ||
         (interval.count() != 0 && now >= logged_at_.load() + interval);
}

// A program that edits lines or draws a screen leaves canonical mode.
bool Progress::terminal_is_free() const {
  termios mode{};
  if (pauses_ != 0 || !after_whole_line_ || tcgetattr(sink_.descriptor(), &mode) != 0 ||
      (mode.c_lflag & ICANON) == 0)
    return false;
  // Output is stopped, as by Ctrl-S, and the program must not wait for that.
  if (pollfd room{sink_.descriptor(), POLLOUT, 0}; poll(&room, 1, 0) != 1) return false;
  if (options_.progress == options::When::kYes) return true;
  siginfo_t child{};
  const bool has_children = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
  return !has_children && !shares_terminal(sink_.descriptor());
}

void Progress::show(std::string_view state) {
  constexpr std::chrono::milliseconds kBetweenLines{250};
  const auto now = elapsed();
  const auto seconds = now.count() / 1000;
  const std::string text = fmt::format("{}:{:02}:{:02} elapsed{}{}", seconds / 3600, seconds / 60 % 60,
                                       seconds % 60, state.empty() ? "" : ", ", state);
  const std::chrono::seconds interval(options_.progress_interval);
  if (interval.count() != 0 && now >= logged_at_.load() + interval) {
    logged_at_ = now - now % interval;
    log_.debug("PROGRESS: " + text);
  }
  if (!has_line_ || now < line_due_.load()) return;
  line_due_ = now + kBetweenLines;
  const std::lock_guard lock(mutex_);
  if (!has_line_ || !terminal_is_free()) return;
  // A line that wraps could not be erased.
  winsize size{};
  ioctl(sink_.descriptor(), TIOCGWINSZ, &size);
  is_drawn_ = sink_.write(kEraseLine + ("mylna: " + text).substr(0, size.ws_col != 0 ? size.ws_col - 1 : 79));
}

void Progress::remove_line() {
  const Pause pause(*this);
  has_line_ = false;
}

}  // namespace mylna::report
