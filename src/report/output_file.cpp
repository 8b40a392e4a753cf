#include "report/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <list>

#include "base/error.h"
#include "base/own_limits.h"
#include "broker/broker.h"
#include "report/run_status.h"

namespace mylna::report {
namespace {

// Changed only before the program starts.
std::list<OutputFile>& secured_outputs() {
  static auto* const files = new std::list<OutputFile>;
  return *files;
}

struct stat status_of(const PrivateFd& file) {
  struct stat status {};
  fstat(file.get(), &status);
  return status;
}

}  // namespace

OutputFile::OutputFile(std::string path, std::string_view what) : path_(std::move(path)), what_(what) {
  open();
}

void OutputFile::open() {
  const bool is_guests = broker::names_own_descriptor(path_);
  if (!broker::the_broker().open_output(path_, is_guests, file_)) fail();
  is_stream_ = is_guests || !S_ISREG(status_of(file_).st_mode);
}

void OutputFile::fail() const {
  note_in_run(RunEvent::kOutputLost);
  throw Error(fmt::format("cannot write {} to '{}': {}", what_, path_, std::strerror(errno)));
}

bool OutputFile::is_detached() const { return !is_stream_ && status_of(file_).st_nlink == 0; }

void OutputFile::write_from(std::uint64_t offset, std::string_view bytes) {
  if (offset == 0 && is_detached()) open();
  const UnlimitedFileSize unlimited;
  auto end = static_cast<off_t>(offset);
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(is_stream_ ? write(file_.get(), bytes.data(), bytes.size())
                                      : pwrite(file_.get(), bytes.data(), bytes.size(), end));
    if (count <= 0) {
      const int cause = errno;
      if (!is_stream_) std::ignore = ftruncate(file_.get(), 0);
      errno = cause;
      fail();
    }
    bytes.remove_prefix(count);
    end += count;
  }
  if (is_stream_) return;
  if (status_of(file_).st_size > end && ftruncate(file_.get(), end) != 0) fail();
  // A network file system tells of a full disk only when a descriptor is closed.
  if (const int copy = fcntl(file_.get(), F_DUPFD_CLOEXEC, file_.get()); copy >= 0 && close(copy) != 0)
    fail();
}

void OutputFile::append(std::string_view bytes) {
  write_from(is_detached() ? 0 : status_of(file_).st_size, bytes);
}

void secure_output(const std::string& path, std::string_view what) {
  secured_outputs().emplace_back(path, what).write_from(0, "");
}

void write_output(const std::string& path, std::string_view what, std::string_view bytes, bool appends) {
  const auto write = [&](OutputFile& file) { appends ? file.append(bytes) : file.write_from(0, bytes); };
  for (OutputFile& file : secured_outputs()) {
    if (file.path() == path) return write(file);
  }
  OutputFile file(path, what);
  write(file);
}

}  // namespace mylna::report
