#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string_view>

#include "options/options.h"
#include "report/sink.h"

namespace mylna::report {

class Log;

// Shows that a long run is alive: in a line at the end of the terminal, and in the log for
// --progress-interval. Any thread may call it.
class Progress {
 public:
  // While one lives, the line is off the terminal, and somebody else may use that.
  class Pause {
   public:
    explicit Pause(Progress& progress);
    ~Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;

   private:
    Progress* progress_;  // null if there is no line
  };

  Progress(const options::Options& options, const Log& log, const Sink& sink)
      : options_(options), log_(log), sink_(sink) {}

  // Once the sink is open.
  void start();
  bool has_line() const { return has_line_; }
  bool is_on() const { return has_line_ || options_.progress_interval != 0; }

  // Whether show() would do anything now. It costs a reading of the clock.
  bool is_due() const;
  void show(std::string_view state);
  // The line is drawn only after a whole one.
  void note_output(bool ends_line) { after_whole_line_ = ends_line; }
  // For good. The child of a fork leaves the terminal as it is.
  void remove_line();
  void after_fork() { has_line_ = false; }

 private:
  std::chrono::milliseconds elapsed() const;
  bool terminal_is_free() const;

  const options::Options& options_;
  const Log& log_;
  const Sink& sink_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<bool> has_line_ = false;
  std::atomic<bool> after_whole_line_ = true;
  std::atomic<std::chrono::milliseconds> line_due_{std::chrono::seconds(3)};
  std::atomic<std::chrono::milliseconds> logged_at_{};

  std::mutex mutex_;  // never held by a parked thread
  int pauses_ = 0;
  bool is_drawn_ = false;
};

}  // namespace mylna::report
