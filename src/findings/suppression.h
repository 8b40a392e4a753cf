#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "findings/kinds.h"
#include "options/options.h"

namespace mylna::findings {

struct FramePattern {
  enum class Kind { kFunction, kObject, kSource, kAnyFrames };

  Kind kind = Kind::kAnyFrames;
  std::string text;
  int line = 0;  // of kSource; 0 for any

  // Other forms of a function's name, worked out once.
  std::string symbol;     // without a version or a compiler's suffix
  std::string canonical;  // the one name among the C library's aliases
  std::string demangled;  // empty unless `text` is one whole mangled name

  static FramePattern function(std::string name);
  bool operator==(const FramePattern&) const = default;
};

struct Suppression {
  std::string name;
  std::string kind;   // "Memcheck:Addr4", in the usual letter case
  std::string extra;  // the parameter of Param and FishyValue
  options::LeakKinds leak_kinds = options::kAllLeakKinds;
  std::vector<FramePattern> frames;

  std::string file;
  unsigned line = 0;  // of the name
  bool is_default = false;

  std::uint64_t uses = 0;
  std::uint64_t leaked_bytes = 0;  // in the latest leak search
  std::uint64_t leaked_blocks = 0;

  // An entry for just such findings, as yet without a name or frames.
  static Suppression about(Kind kind, const Facts& facts);

  bool is_leak() const { return kind.ends_with(":Leak"); }
  std::string extra_line() const;
  std::string body() const;  // the lines that decide what it matches
  std::string text() const;  // as in a file
};

inline constexpr std::size_t kMaxSuppressionFileSize = 64 * kMiB;
inline constexpr std::size_t kMaxSuppressionFrames = 500;

// Entries for other tools are passed over; Helgrind and DRD take each other's. Throws an Error with the file,
// line and cause.
std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& file,
                                            std::string_view tool = "memcheck");
std::vector<Suppression> read_suppressions(const std::string& file, std::string_view tool = "memcheck");

}  // namespace mylna::findings
