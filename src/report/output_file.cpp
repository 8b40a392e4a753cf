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

template <class Write>
void with_output(const std::string& path, std::string_view what, Write write) {
  for (OutputFile& file : secured_outputs()) {
    if (file.path() == path) return write(file);
  }
  OutputFile file(path, what);
  write(file);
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

// Not over a link or another user's file, nor where the path has come to mean something else.
bool OutputFile::rename_over(std::string_view bytes) {
  const struct stat own = status_of(file_);
  struct stat named {};
  if (lstat(path_.c_str(), &named) != 0 || named.st_dev != own.st_dev || named.st_ino != own.st_ino ||
      own.st_nlink != 1 || own.st_uid != geteuid())
    return false;
  const std::string draft = fmt::format("{}.{}.part", path_, getpid());
  const int file = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) return false;
  const UnlimitedFileSize unlimited;
  PrivateFd kept;
  if (kept.adopt(file) && fchmod(kept.get(), own.st_mode) == 0 &&
      write(kept.get(), bytes.data(), bytes.size()) == std::ssize(bytes) &&
      rename(draft.c_str(), path_.c_str()) == 0)
    return file_.duplicate(kept.get());
  unlink(draft.c_str());
  return false;
}

void OutputFile::replace(std::string_view bytes) {
  if (!is_stream_ && !rename_over(bytes)) write_from(0, bytes);
}

void secure_output(const std::string& path, std::string_view what) {
  secured_outputs().emplace_back(path, what).write_from(0, "");
}

void write_output(const std::string& path, std::string_view what, std::string_view bytes, bool appends) {
  with_output(path, what,
              [&](OutputFile& file) { appends ? file.append(bytes) : file.write_from(0, bytes); });
}

void write_interim_output(const std::string& path, std::string_view what, std::string_view bytes) {
  with_output(path, what, [&](OutputFile& file) { file.replace(bytes); });
}

}  // namespace mylna::report
