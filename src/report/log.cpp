#include "report/log.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace mylna::report {
namespace {

// Names and arguments come from the program, and must not steer a terminal.
std::string with_colors_alone(std::string_view line) {
  std::string safe = printable(line);
  for (std::size_t at = 0; (at = line.find("\033[", at)) != std::string_view::npos; ++at) {
    const std::size_t end = line.find_first_not_of("0123456789;", at + 2);
    if (end != std::string_view::npos && line[end] == 'm') safe[at] = '\033';
  }
  return safe;
}

}  // namespace

Log::Log(const options::Options& options) : options_(options) {
  using options::When;
  sink_.open(options.log, options.traced_child ? Sink::Mode::kAppend : Sink::Mode::kReplace, "the log");
  progress_.start();
  const bool terminal = sink_.is_terminal();
  pretty_ = options.pretty == When::kYes ||
            (options.pretty == When::kAuto && (terminal || options.color == When::kYes));
  color_ = pretty_ && (options.color == When::kYes || (options.color == When::kAuto && terminal));
}

void Log::print(std::string_view text) const { write(prefixed(text)); }

void Log::info(std::string_view text) const {
  if (options_.verbosity > 0 && !options_.xml) print(text);
}

void Log::verbose(std::string_view text) const {
  if (options_.verbosity > 1) debug(text);
}

void Log::debug(std::string_view text) const { write(prefixed(text, '-')); }

std::string Log::prefixed(std::string_view text, char mark) const {
  std::string prefix =
      fmt::format("{0}{0}{1}{2}{0}{0} ", mark, options_.time_stamp ? elapsed() + ' ' : "", getpid());
  if (color_) prefix = fmt::format("\033[2m{}\033[0m", prefix);
  std::string lines;
  for (const std::string_view line : split(text, '\n'))
    lines.append(prefix).append(color_ ? with_colors_alone(line) : printable(line)) += '\n';
  return lines;
}

void Log::write(std::string_view bytes) const {
  const Progress::Pause pause(progress_);
  progress_.note_output(bytes.ends_with('\n'));
  if (!sink_.is_open() || sink_.write(bytes)) return;
  // Otherwise a full disk would look like a run without errors.
  static std::atomic_flag warned;
  const bool is_standard_error =
      options_.log.kind == options::Destination::Kind::kFd && options_.log.fd == STDERR_FILENO;
  if (!is_standard_error && !warned.test_and_set())
    dprintf(STDERR_FILENO, "mylna: cannot write the log: %s\n", std::strerror(errno));
}

bool Log::after_fork() {
  progress_.after_fork();
  if (options_.child_silent_after_fork) sink_.close();
  if (!sink_.is_open() || !options_.log.file.names_process()) return false;
  try {
    sink_.open_file(options_.log.file.expand(getpid()), Sink::Mode::kReplace, "the log");
    return true;
  } catch (const Error& error) {
    print(error.what());  // and stay with the parent's file
    return false;
  }
}

std::string Log::elapsed() const {
  const auto time = std::chrono::steady_clock::now() - start_;
  const auto ms = std::chrono::duration_cast<std::chrono::milliseconds>(time).count();
  const auto seconds = ms / 1000;
  return fmt::format("{:02}:{:02}:{:02}:{:02}.{:03}", seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60,
                     seconds % 60, ms % 1000);
}

}  // namespace mylna::report
