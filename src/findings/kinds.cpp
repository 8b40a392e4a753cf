#include "findings/kinds.h"

#include <algorithm>
#include <charconv>
#include <iterator>

#include "base/text.h"

namespace mylna::findings {
namespace {

using enum Kind;

// In the order of Kind. Names and headlines are Valgrind's, since scripts and IDEs parse them.
constexpr KindRow kKindRows[] = {
    {kOther, "", "", "{detail}"},
    {kFatalSignal, "FatalSignal", "Fatal signals",
     "Process terminating with default action of signal {fault}"},
    {kInvalidRead, "InvalidRead", "Invalid reads", "Invalid read of size {size}", "Memcheck:Addr{size}"},
    {kInvalidWrite, "InvalidWrite", "Invalid writes", "Invalid write of size {size}", "Memcheck:Addr{size}"},
    {kInvalidJump, "InvalidJump", "Invalid jumps", "Jump to the invalid address stated on the next line",
     "Memcheck:Jump"},
    {kUninitCondition, "UninitCondition", "Branches on uninitialised values",
     "Conditional jump or move depends on uninitialised value(s)", "Memcheck:Cond"},
    {kUninitValue, "UninitValue", "Uses of uninitialised values", "Use of uninitialised value of size {size}",
     "Memcheck:Value{size}"},
    {kSyscallParam, "SyscallParam", "Bad system call arguments", "Syscall param {parameter} {fault} byte(s)",
     "Memcheck:Param", "{parameter}"},
    {kClientCheck, "ClientCheck", "Failed client checks", "{fault} byte(s) found during client check request",
     "Memcheck:User"},
    {kCoreMemory, "CoreMemError", "Bad memory given to the runtime",
     "{function} contains unaddressable byte(s)", "Memcheck:CoreMem"},
    {kInvalidFree, "InvalidFree", "Invalid frees", "Invalid free() / delete / delete[] / realloc()",
     "Memcheck:Free"},
    {kMismatchedFree, "MismatchedFree", "Mismatched frees", "Mismatched free() / delete / delete []",
     "Memcheck:Free"},
    {kMismatchedSize, "MismatchedAllocateDeallocateSize", "Frees with the wrong size",
     "Mismatched {function} size value: {detail}", "Memcheck:SizeMismatch"},
    {kMismatchedAlignment, "MismatchedAllocateDeallocateAlignment", "Frees with the wrong alignment",
     "Mismatched {function} alignment {detail}", "Memcheck:AlignMismatch"},
    {kInvalidAlignment, "InvalidAlignment", "Invalid alignments",
     "Invalid alignment value: {detail} (should be {fault})", "Memcheck:BadAlign"},
    {kInvalidSize, "InvalidSize", "Aligned allocations of size zero",
     "Unsafe allocation with size of zero is implementation-defined", "Memcheck:UnsafeZeroSize"},
    {kReallocSizeZero, "ReallocSizeZero", "Reallocations to size zero", "realloc() with size 0",
     "Memcheck:ReallocZero"},
    {kFishyValue, "FishyValue", "Suspicious sizes",
     "Argument '{parameter}' of function {function} has a fishy (possibly negative) value: {detail}",
     "Memcheck:FishyValue", "{function}({parameter})"},
    {kOverlap, "Overlap", "Overlapping copies", "Source and destination overlap in {function}({detail})",
     "Memcheck:Overlap"},
    {kInvalidMemPool, "InvalidMemPool", "Invalid memory pools", "Illegal memory pool address",
     "Memcheck:Mempool"},
    {kDefinitelyLost, "Leak_DefinitelyLost", "Definitely lost", "{detail} are definitely lost",
     "Memcheck:Leak"},
    {kIndirectlyLost, "Leak_IndirectlyLost", "Indirectly lost", "{detail} are indirectly lost",
     "Memcheck:Leak"},
    {kPossiblyLost, "Leak_PossiblyLost", "Possibly lost", "{detail} are possibly lost", "Memcheck:Leak"},
    {kStillReachable, "Leak_StillReachable", "Still reachable", "{detail} are still reachable",
     "Memcheck:Leak"},
    {kFdBadClose, "FdBadClose", "Descriptors closed twice", "File descriptor {detail} is already closed",
     "CoreError:FdBadClose"},
    {kFdBadUse, "FdBadUse", "Uses of bad descriptors", "File descriptor {detail} {fault}",
     "CoreError:FdBadUse"},
    {kFdNotClosed, "FdNotClosed", "Descriptors left open", "Open {detail}", "CoreError:FdNotClosed"},
    {kRace, "Race", "Data races", "Possible data race during {fault} of size {size} at {detail}",
     "Helgrind:Race"},
    {kLockOrder, "LockOrder", "Lock order violations", "Thread {detail} violated", "Helgrind:LockOrder"},
    {kUnlockUnlocked, "UnlockUnlocked", "Unlocks of free locks", "Thread {detail}",
     "Helgrind:UnlockUnlocked"},
    {kUnlockForeign, "UnlockForeign", "Unlocks of other threads' locks", "Thread {detail}",
     "Helgrind:UnlockForeign"},
    {kUnlockBogus, "UnlockBogus", "Unlocks of invalid locks", "Thread {detail}", "Helgrind:UnlockBogus"},
    {kPthreadError, "PthAPIerror", "Failed pthread calls", "Thread {detail}'s call to {function} failed",
     "Helgrind:PthAPIerror"},
    {kThreadMisuse, "Misc", "Misuses of threads", "Thread {detail}: {fault}", "Helgrind:Misc"},
};

constexpr bool rows_follow_kinds() {
  for (std::size_t i = 0; i < std::size(kKindRows); ++i) {
    if (static_cast<std::size_t>(kKindRows[i].kind) != i) return false;
  }
  return true;
}
static_assert(rows_follow_kinds());

constexpr Kind kLeakKinds[] = {kDefinitelyLost, kIndirectlyLost, kPossiblyLost, kStillReachable};

// Null for {size}.
std::string Facts::*text_slot(std::string_view name) {
  return name == "function"    ? &Facts::function
         : name == "parameter" ? &Facts::parameter
         : name == "fault"     ? &Facts::fault
         : name == "detail"    ? &Facts::detail
                               : nullptr;
}

// Both take what they return off the front of `pattern`.
std::string_view take_literal(std::string_view& pattern) {
  const std::string_view literal = pattern.substr(0, pattern.find('{'));
  pattern.remove_prefix(literal.size());
  return literal;
}

std::string_view take_slot(std::string_view& pattern) {
  const std::string_view name = pattern.substr(1, pattern.find('}') - 1);
  pattern.remove_prefix(name.size() + 2);
  return name;
}

std::size_t find_outside_brackets(std::string_view text, std::string_view literal) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (depth == 0 && text.substr(at).starts_with(literal)) return at;
    depth += (text[at] == '(') - (text[at] == ')');
  }
  return std::string_view::npos;
}

}  // namespace

std::span<const KindRow> kind_rows() { return kKindRows; }

const KindRow& row_of(Kind kind) { return kKindRows[static_cast<std::size_t>(kind)]; }

Kind kind_named(std::string_view name) {
  const auto row = std::ranges::find(kKindRows, name, &KindRow::name);
  return row == std::end(kKindRows) ? kOther : row->kind;
}

Kind kind_of(options::LeakKind leak) { return kLeakKinds[static_cast<std::size_t>(leak)]; }

std::optional<options::LeakKind> leak_kind_of(Kind kind) {
  const auto found = std::ranges::find(kLeakKinds, kind);
  if (found == std::end(kLeakKinds)) return {};
  return static_cast<options::LeakKind>(found - kLeakKinds);
}

std::string_view name_of(options::LeakKind kind) {
  constexpr std::string_view kNames[] = {"definite", "indirect", "possible", "reachable"};
  return kNames[static_cast<unsigned>(kind)];
}

std::string expand(std::string_view pattern, const Facts& facts) {
  std::string text(take_literal(pattern));
  while (!pattern.empty()) {
    const auto slot = text_slot(take_slot(pattern));
    text += slot != nullptr ? facts.*slot : std::to_string(facts.size);
    text += take_literal(pattern);
  }
  return text;
}

Facts extract(std::string_view pattern, std::string_view text) {
  Facts facts;
  std::string_view literal = take_literal(pattern);
  while (!pattern.empty() && text.starts_with(literal)) {
    text.remove_prefix(literal.size());
    const auto slot = text_slot(take_slot(pattern));
    literal = take_literal(pattern);
    const std::size_t end = literal.empty() ? text.size() : find_outside_brackets(text, literal);
    if (end == std::string_view::npos) break;
    if (slot != nullptr) {
      facts.*slot = trim(text.substr(0, end));
    } else {
      std::from_chars(text.data(), text.data() + end, facts.size);
    }
    text.remove_prefix(end);
  }
  return facts;
}

}  // namespace mylna::findings
