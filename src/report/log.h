#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "options/options.h"
#include "report/progress.h"
#include "report/sink.h"

namespace mylna::report {

// The `==PID== ` lines. Any thread may write: a call is one system call.
// A text is one line, or several with newlines between them.
class Log {
 public:
  // Throws Error if the destination cannot be opened. `options` must outlive the log.
  explicit Log(const options::Options& options);

  void print(std::string_view text) const;    // always
  void info(std::string_view text) const;     // unless -q or --xml=yes
  void verbose(std::string_view text) const;  // with -v, as `--PID-- `
  void debug(std::string_view text) const;    // always, as `--PID-- `: for --stats and traces

  // `text` with the prefix on each line and a newline at the end; `mark` is the prefix's = or - or *.
  std::string prefixed(std::string_view text, char mark = '=') const;
  void write(std::string_view bytes) const;

  void restore_if_deleted() const { sink_.restore_if_deleted(); }

  // Call in the child. True if it has a file of its own from now on.
  bool after_fork();

  Progress& progress() const { return progress_; }
  bool is_pretty() const { return pretty_; }
  bool has_color() const { return color_; }
  std::string elapsed() const;  // as days:hours:minutes:seconds.milliseconds

 private:
  const options::Options& options_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Sink sink_;
  mutable Progress progress_{options_, *this, sink_};
  bool pretty_ = false;
  bool color_ = false;
};

}  // namespace mylna::report
