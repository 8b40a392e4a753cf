#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "options/options.h"

// The kinds of finding. To add one, name it here and give it a row in kinds.cpp.
namespace mylna::findings {

enum class Kind : std::uint8_t {
  kOther,  // one that another tool wrote, and that has no row
  kFatalSignal,
  kInvalidRead,
  kInvalidWrite,
  kInvalidJump,
  kUninitCondition,
  kUninitValue,
  kSyscallParam,
  kClientCheck,
  kCoreMemory,
  kInvalidFree,
  kMismatchedFree,
  kMismatchedSize,
  kMismatchedAlignment,
  kInvalidAlignment,
  kInvalidSize,
  kReallocSizeZero,
  kFishyValue,
  kOverlap,
  kInvalidMemPool,
  kDefinitelyLost,
  kIndirectlyLost,
  kPossiblyLost,
  kStillReachable,
  kFdBadClose,
  kFdBadUse,
  kFdNotClosed,
  kRace,
  kLockOrder,
  kUnlockUnlocked,
  kUnlockForeign,
  kUnlockBogus,
  kPthreadError,
  kThreadMisuse,
};

// What varies between the findings of one kind. A row's patterns name them as {size} and so on.
struct Facts {
  std::uint64_t size = 0;  // of an access or a value
  std::string function;
  std::string parameter;  // "write(buf)" of a system call; "size" of a function
  std::string fault;      // which of the kind's variants it is: "points to uninitialised"
  std::string detail;     // what may differ each time that the same error is met, such as an address
};

struct KindRow {
  Kind kind;
  std::string_view name;   // in XML and JSON, and as SARIF's rule
  std::string_view title;  // of a list of such findings
  std::string_view headline;
  std::string_view suppressed_as;     // empty if it cannot be suppressed
  std::string_view suppression_line;  // the line that an entry must have below that
};

std::span<const KindRow> kind_rows();
const KindRow& row_of(Kind kind);
Kind kind_named(std::string_view name);

Kind kind_of(options::LeakKind leak);
std::optional<options::LeakKind> leak_kind_of(Kind kind);
std::string_view name_of(options::LeakKind kind);  // "definite"

// Fills in one of a row's patterns.
std::string expand(std::string_view pattern, const Facts& facts);
// The reverse, for Valgrind's XML, which has the facts nowhere but in the headline. It stops where the text
// departs from the pattern.
Facts extract(std::string_view pattern, std::string_view text);

}  // namespace mylna::findings
