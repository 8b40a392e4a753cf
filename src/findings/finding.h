#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "findings/frames.h"
#include "findings/kinds.h"

// What a tool has found. A tool fills it in with stacks of addresses (report::Report); writers, readers and
// suppressions have it with named frames (Finding).
namespace mylna::findings {

struct Suppression;

struct Thread {
  unsigned id = 1;   // counted from 1
  std::string name;  // only if the program has set one
};

enum class Role : std::uint8_t {
  kHistory,      // of the memory or value concerned, told backwards: the free, the allocation, the origin
  kOtherThread,  // what `thread` did, holding `locks`: the other access of a race
  kThreadStart,  // where `thread` was made
  kLock,         // where the one of `locks` was first seen or taken
};

// A line below the first stack, such as "Block was alloc'd at", without its indent.
template <class Stack>
struct BasicNote {
  std::string text;
  Stack stack;
  Role role = Role::kHistory;
  std::optional<Thread> thread;
  std::vector<Address> locks;
};

struct Leak {
  std::uint64_t bytes = 0;  // the indirectly lost ones included
  std::uint64_t blocks = 0;
  std::uint64_t direct_bytes = 0;  // for the totals of a suppression
};

struct Descriptor {
  int number = 0;
  std::string path;
  bool inherited = false;
};

template <class Stack>
struct BasicFinding {
  Kind kind = Kind::kOther;
  Facts facts;
  Thread thread;
  std::vector<Address> locks;  // that the thread held, if the tool follows locks
  Stack stack;
  std::vector<BasicNote<Stack>> notes;
  std::optional<Leak> leak;  // for the kinds of leak, and no others
  std::optional<Descriptor> descriptor;
  std::string
      wording;  // the headline, where it is not just the kind's: as read, or with a loss record's number

  std::string headline() const { return wording.empty() ? expand(row_of(kind).headline, facts) : wording; }
};

using Note = BasicNote<Frames>;

struct Finding : BasicFinding<Frames> {
  std::uint64_t id = 0;
  std::uint64_t count = 0;  // as an error
  std::string other_kind;   // the name of a Kind::kOther
  std::string suppression;  // the entry that a file gives with it

  // While the process runs.
  Suppression* suppressed_by = nullptr;
  bool inherited = false;  // found by the parent, before a fork

  std::string_view kind_name() const { return kind == Kind::kOther ? other_kind : row_of(kind).name; }

  // For the readers: sets the kind, and the facts that the headline tells.
  void read_headline(std::string_view name, std::string text);

  // Where the bad value or block came from, or failing that where it happened. Null without stacks.
  const Frame* origin() const;
};

// "Locks held: 1, at address 0x4040"
std::string locks_held(const std::vector<Address>& locks);

// The signal that a process died of.
struct Death {
  int number = 0;
  std::string name;                // "SIGSEGV"
  int code = 0;                    // si_code
  std::string event;               // "Access not within mapped region"; empty if a process sent the signal
  std::optional<Address> address;  // of the fault
  Thread thread;
  Frames stack;

  std::string headline() const { return as_finding().headline(); }
  Finding as_finding() const;
};

}  // namespace mylna::findings
