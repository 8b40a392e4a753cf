#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/private_fd.h"

namespace mylna::report {

// A file that the user asked for. It stays open, so it can be written whatever the guest does to the
// process. Each failure throws Error, and makes the run fail.
class OutputFile {
 public:
  // Creates the file. `what` names it in messages.
  OutputFile(std::string path, std::string_view what);

  // The file is cut after the bytes. If they do not fit, it is emptied, lest a part pass for the whole.
  void write_from(std::uint64_t offset, std::string_view bytes);
  void append(std::string_view bytes);
  // As write_from(0), but a SIGKILL leaves the old contents or the new, wherever the file can be renamed
  // over. A stream gets nothing.
  void replace(std::string_view bytes);

  // A pipe, a device or one of the guest's streams: all that is written to it follows what was before.
  bool is_stream() const { return is_stream_; }
  // Whether the path has been deleted or replaced. Writing from offset 0 makes the file anew.
  bool is_detached() const;
  const std::string& path() const { return path_; }

 private:
  void open();
  bool rename_over(std::string_view bytes);
  [[noreturn]] void fail() const;

  std::string path_;
  std::string what_;
  PrivateFd file_;
  bool is_stream_ = false;
};

// For a tool's files. The first empties the file before the program starts, and keeps it for the second.
void secure_output(const std::string& path, std::string_view what);
void write_output(const std::string& path, std::string_view what, std::string_view bytes,
                  bool appends = false);
// For the results so far, which write_output() will replace.
void write_interim_output(const std::string& path, std::string_view what, std::string_view bytes);

}  // namespace mylna::report
