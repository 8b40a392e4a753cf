#pragma once

// Reading profiles. Every function here throws Error, naming the file, the line and the cause.

#include <string>
#include <string_view>

#include "profile/heap_profile.h"
#include "profile/profile.h"

namespace mylna::profile {

inline constexpr std::uint64_t kMaxFileBytes = 4 * kGiB;  // after decompression

// A file's bytes, decompressed if they are gzipped, and without a byte order mark. "-" is standard input.
std::string read_file(const std::string& path);

// Replaces the file, or appends to it.
void write_file(const std::string& path, std::string_view bytes, bool append = false);

enum class FileKind {
  kCallgrind,
  kPprof,
  kMassif,
  kDhat,
  kUnknown
};  // kCallgrind covers Cachegrind's format
FileKind detect_kind(std::string_view bytes);

// `name` stands for the file in messages. `bytes` is not compressed.
Profile parse_callgrind(std::string_view bytes, std::string_view name);
Profile parse_pprof(std::string_view bytes, std::string_view name);
HeapProfile parse_massif(std::string_view bytes, std::string_view name);

// Callgrind's, Cachegrind's or pprof's format, whichever it is.
Profile parse_profile(std::string_view bytes, std::string_view name);

}  // namespace mylna::profile
