#include "profile/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "base/error.h"
#include "profile/dhat_profile.h"
#include "profile/line_reader.h"

namespace mylna::profile {
namespace {

[[noreturn]] void fail_on_file(std::string_view action, const std::string& path, std::string_view cause) {
  throw Error(fmt::format("cannot {} {}: {}", action, path, cause));
}

// The first field of a pprof message has a number up to 15, and text has no control characters.
bool looks_like_protobuf(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 32);
  const bool binary = std::any_of(start.begin(), start.end(), [](unsigned char c) {
    return c < ' ' && c != '\n' && c != '\r' && c != '\t';
  });
  if (!binary) return false;
  const unsigned key = static_cast<unsigned char>(bytes[0]);
  return key >= 8 && key < 128 && (key % 8 == 0 || key % 8 == 2);
}

}  // namespace

std::string read_file(const std::string& path) {
  const int fd = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status = {};
  if (fd < 0 || fstat(fd, &status) != 0) fail_on_file("read", path, std::strerror(errno));
  // zlib passes through a file that is not compressed.
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzdopen(fd, "rb"), gzclose);
  const std::string too_large = fmt::format("it is larger than the limit of {} GiB", kMaxFileBytes / kGiB);
  if (static_cast<std::uint64_t>(status.st_size) > kMaxFileBytes) fail_on_file("read", path, too_large);

  constexpr unsigned kChunk = 256 * kKiB;
  std::string bytes;
  bytes.reserve(static_cast<std::size_t>(status.st_size) + kChunk);
  for (int count = 1; count > 0;) {
    const std::size_t size = bytes.size();
    if (size > kMaxFileBytes) fail_on_file("read", path, too_large);
    bytes.resize(size + kChunk);
    count = gzread(file.get(), bytes.data() + size, kChunk);
    bytes.resize(size + static_cast<std::size_t>(std::max(count, 0)));
  }
  int error = Z_OK;
  gzerror(file.get(), &error);
  if (error == Z_ERRNO) fail_on_file("read", path, std::strerror(errno));
  if (error == Z_BUF_ERROR) fail_on_file("read", path, "its compressed data is truncated");
  if (error != Z_OK) fail_on_file("read", path, "its compressed data is damaged");
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    fail_on_file("read", path, "it is in UTF-16; save it as UTF-8");
  }
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  const bool ends_lines_with_cr = bytes.find('\n') == std::string::npos && !looks_like_protobuf(bytes);
  if (ends_lines_with_cr) std::replace(bytes.begin(), bytes.end(), '\r', '\n');
  return bytes;
}

void write_file(const std::string& path, std::string_view bytes, bool append) {
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (append ? O_APPEND : O_TRUNC), 0666);
  if (fd < 0) fail_on_file("write", path, std::strerror(errno));
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  if (close(fd) != 0 && error == 0) error = errno;
  if (error != 0) fail_on_file("write", path, std::strerror(error));
}

FileKind detect_kind(std::string_view bytes) {
  if (looks_like_protobuf(bytes)) return FileKind::kPprof;
  if (is_dhat(bytes)) return FileKind::kDhat;
  LineReader lines(bytes, "");
  FileKind likely = FileKind::kUnknown;
  for (std::string_view line; lines.next(line);) {
    if (line.starts_with("time_unit:") || line.starts_with("snapshot=")) return FileKind::kMassif;
    for (const char* start : {"# callgrind format", "version:", "creator:", "pid:", "part:", "thread:",
                              "positions:", "event:", "events:", "fl=", "fn=", "ob="}) {
      if (line.starts_with(start)) return FileKind::kCallgrind;
    }
    if (line.starts_with("desc:") || line.starts_with("cmd:")) {
      likely = FileKind::kCallgrind;
    } else if (line[0] != '#' && likely == FileKind::kUnknown) {
      break;
    }
  }
  return likely;
}

Profile parse_profile(std::string_view bytes, std::string_view name) {
  switch (detect_kind(bytes)) {
    case FileKind::kCallgrind: return parse_callgrind(bytes, name);
    case FileKind::kPprof: return parse_pprof(bytes, name);
    case FileKind::kDhat:
    case FileKind::kMassif: throw Error(fmt::format("{} is a heap profile, which has no call graph", name));
    case FileKind::kUnknown: break;
  }
  LineReader lines(bytes, name);
  std::string_view line;
  if (!lines.next(line)) throw Error(fmt::format("{}: the file is empty", name));
  throw Error(fmt::format(
      "{}:1: not a profile in Callgrind's, Cachegrind's, Massif's or pprof's format: it starts with {}", name,
      quotation(line)));
}

}  // namespace mylna::profile
