#pragma once

// The data that emitted code shares with a thread's Recorder.
//
// A plane is a sparse array with a word for each Slot. A function's n-th context counts in the n-th plane,
// so the same code serves all contexts. %gs points at the first plane, which begins with the ThreadArea.

#include "guest/call_stack.h"
#include "tools/callgrind/code_map.h"

namespace mylna::callgrind {

inline constexpr std::size_t kPlaneBytes = 512 * kMiB;

// A function, told apart by its level of recursion and its callers.
struct Context {
  Function* function = nullptr;
  unsigned level = 0;
  std::vector<const Function*> callers;  // the nearest first
  std::uint32_t plane = 0;
};

// The calls from one site in one context to one context.
struct Edge {
  enum class Kind : std::uint8_t {
    kCall,
    kRoot,     // nothing called it: the start of a thread, a coroutine or a signal handler
    kSkipped,  // its costs go to the site
    kSignal,   // lies between a handler and what it has interrupted
  };

  const CallSite* site;
  const Context* callee;
  Address target;
  std::uint32_t caller_plane;
  Kind kind;
  bool through_skipped;  // the site is that of the kSkipped edge below, which includes this one's costs
  bool outermost;
  Count* plane;
  Count* plane_after;  // the caller's
  Count* active;
  Count count;
  Counts inclusive;  // only the first Settings::width exist
};

// A call, or a jump to another function, that has not returned. A return ends all that have its `sp`.
//
// Emitted code keeps a call's Edge in the engine's frame instead, as its tool data, which is 0 in every other
// frame. Such frames are always the innermost ones, until Recorder::gather_inline_calls empties them.
struct Activation {
  Edge* edge;
  Address sp;  // of the return address
};

// The frame has activations for jumps, which its return must end too.
inline constexpr std::uint64_t kHasJumps = guest::Frame::kToolFlag;

// One target of an indirect site.
struct Route {
  Address target;
  Route* next;
  Count* active;
  std::array<Edge*, 2> edges;  // as the slots of a direct site
};

inline constexpr Address kNoTarget = ~Address{0};
inline constexpr int kRouteShift = 4;  // the bits above these choose a list

struct ThreadArea {
  static constexpr std::size_t kTraceWords = 1024, kLargestBlockWords = 512;

  Count* plane;
  Activation* top;
  Activation* limit;  // inline code leaves jumps to the helper from here on
  Address edge_mask;  // 0 while it must leave calls to the helper
  Count repeat_count;
  // For each run: its offset in CodeMap::records(), and a word for each of its accesses. The thread's tool
  // word says how many bytes are in use.
  std::array<std::uint64_t, kTraceWords + kLargestBlockWords> trace;
};

}  // namespace mylna::callgrind
