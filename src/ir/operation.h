#pragma once

#include "ir/value.h"
#include "tool/helper.h"

namespace mylna::tool {
class Tool;
}

namespace mylna::ir {

class Sequence;

enum class Label : std::uint16_t { kNone };

// ir/sequence.h says what each does.
enum class Opcode : std::uint8_t {
  kNothing,  // a pass has dropped it
  kMove,
  kAddress,
  kAdd,
  kSubtract,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kMultiply,
  kTick,
  kFill,  // `second` is the size
  kCall,  // `first` is the tool::NamedHelper, and `second` the data
  kLatchTarget,
  kUseFrames,
  kNote,
  kLabel,
  // These may go to `label`.
  kJump,
  kCompare,
  kTest,
  kGuard,
  kProbe,  // `second` is the size, here and in the next
  kCheck,
};

struct Operation {
  Opcode opcode;
  x86::Condition condition = x86::Condition::kAlways;
  std::uint8_t pattern = 0;
  Label label = Label::kNone;
  std::uint32_t next = 0;  // in its list; 0 at the end
  Value first, second;

  bool branches() const { return opcode >= Opcode::kJump; }
  bool changes_first() const { return opcode >= Opcode::kMove && opcode <= Opcode::kMultiply; }
};

// Indexes into the region's operations.
struct List {
  std::uint32_t first = 0, last = 0;

  bool empty() const { return first == 0; }
};

// All that runs at one point between guest instructions.
struct Code {
  List operations;
  std::uint16_t guest_registers = 0;  // that it names, out of line too
  bool has_lazy_code = false;
  bool calls = false;  // out of line too
};

// Makes code for an instruction when that code first runs. It sees no temporary of the code that leads there.
using Generator = void (*)(tool::Tool&, Sequence&, const x86::Instruction&);

// Where a label leads.
struct Target {
  enum class Kind : std::uint8_t { kInline, kOutOfLine, kLazy, kExit };

  Kind kind = Kind::kInline;
  tool::Version version = tool::Version::kMain;  // of an exit, with `pc`
  Label resume = Label::kNone;                   // where code that is out of line or lazy goes on
  List operations;
  Address pc = 0;
  Generator generator = nullptr;
};

}  // namespace mylna::ir
