#pragma once

#include "guest/thread.h"
#include "tools/memcheck/bounds/objects/checked_modules.h"

// The object map: what lies at an address outside the heap.
namespace mylna::memcheck::bounds {

// One of the asking thread's frames.
struct LiveFrame {
  Address pc = 0;
  Address sp = 0;  // its own, at `pc`
  Address return_slot = 0;
  Address return_address = 0;
  int number = 0;  // 0 for the innermost
  CheckedModule* module = nullptr;
  const FrameLayout* layout = nullptr;  // null unless it explains the frame

  bool operator==(const LiveFrame&) const = default;
};

struct Object {
  enum class Kind : std::uint8_t {
    kUnknown,
    kGlobal,
    kLocal,
    kDeadLocal,  // of a block that has been left
    kAllocated,  // by alloca
    kUnnamed,    // in a frame, between its variables
    kFrame,      // a whole one, of which nothing more is known
  };

  Kind kind = Kind::kUnknown;
  // Of an unknown one, the addresses round it that are unknown too.
  Range extent;
  // What an object without a name could cover if it had this place instead. The source tells whether it has.
  Range room;
  // A conservative collector begins its walk at a scalar.
  bool is_aggregate = false;
  const debuginfo::Variable* variable = nullptr;  // of a local; for kUnnamed, the next above, if there is one
  LiveFrame frame;                                // for all but kUnknown and kGlobal
};

// The thread's rip and stack pointer are those of its innermost frame. Unless it has the answer at hand, it
// saves the extended state and uses libraries.
Object object_at(guest::Thread& thread, Address address);

// Where the variable lies in a frame with a layout. Empty if that is not known.
Range extent_in(const LiveFrame& frame, const debuginfo::Variable& variable);
// Likewise, as for object_at().
std::optional<LiveFrame> frame_at(guest::Thread& thread, Address address);

}  // namespace mylna::memcheck::bounds
