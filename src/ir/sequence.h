#pragma once

#include <utility>

#include "ir/operation.h"
#include "tool/typed_helper.h"
#include "x86/accesses.h"

namespace mylna::ir {

class Region;

// Appends operations to the code at one point of a region. They leave the guest's registers and flags as they
// were: the back end finds room for temporaries, and saves what is in the way.
//
// An operation's size is that of its operand in memory, or else of its first. Its temporaries and labels mean
// nothing to another Sequence, and no temporary outlasts a call.
class Sequence {
 public:
  Sequence(Region& region, Code& code) : region_(region), code_(code), list_(&code.operations) {}

  Region& region() const { return region_; }
  Value temporary();

  // The guest's memory that the operand names. It is the first element of an access that is not whole.
  Value memory_of(const x86::Access& access);
  // A temporary that holds that address.
  Value address_of(const x86::Access& access);

  // A temporary is filled up with zeros.
  void move(Value to, Value from) { append_binary(Opcode::kMove, to, from); }
  void load_address(Value to, Value memory) {
    append({.opcode = Opcode::kAddress, .first = to, .second = memory});
  }
  void add(Value to, Value amount) { append_binary(Opcode::kAdd, to, amount); }
  void subtract(Value to, Value amount) { append_binary(Opcode::kSubtract, to, amount); }
  void bit_and(Value to, Value bits) { append_binary(Opcode::kAnd, to, bits); }
  void bit_or(Value to, Value bits) { append_binary(Opcode::kOr, to, bits); }
  void bit_xor(Value to, Value bits) { append_binary(Opcode::kXor, to, bits); }
  // These three change a temporary.
  void shift_left(Value to, int count) { append_binary(Opcode::kShiftLeft, to, count); }
  void shift_right(Value to, int count) { append_binary(Opcode::kShiftRight, to, count); }
  void multiply(Value to, std::int32_t factor) { append_binary(Opcode::kMultiply, to, factor); }
  // Adds a constant or a register to Thread::tick_sum(). That is the tool word, as far as only this changes
  // it.
  void tick(Value amount) { append({.opcode = Opcode::kTick, .first = amount}); }
  // Sets `size` bytes to 0x00 or 0xFF.
  void fill(Value memory, int size, std::uint8_t pattern) {
    append({.opcode = Opcode::kFill, .pattern = pattern, .first = memory, .second = size});
  }

  // See tool/typed_helper.h. The data must live as long as the code: see Region::keep.
  template <auto kHelper>
  void call(const void* data = nullptr) {
    append_call(tool::kNamedHelper<kHelper>, data);
  }

  // A place in this sequence, which bind() sets.
  Label label();
  void bind(Label label) { append({.opcode = Opcode::kLabel, .label = label}); }
  // Leaves the region, before an instruction has run or after it.
  Label exit(Address pc, tool::Version version);
  // What `append_operations()` appends lies out of the way, and goes on at `resume`.
  template <class Append>
  Label out_of_line(Label resume, Append&& append_operations) {
    List operations;
    List* const outer = std::exchange(list_, &operations);
    append_operations();
    list_ = outer;
    return add_target({.kind = Target::Kind::kOutOfLine, .resume = resume, .operations = operations});
  }
  // The same for code that may never be needed, and only before an instruction. The generator is a function
  // of the tool, a Sequence& and the instruction.
  template <auto kGenerator>
  Label lazily(Label resume) {
    code_.has_lazy_code = true;
    return add_target({.kind = Target::Kind::kLazy, .resume = resume, .generator = as_generator<kGenerator>});
  }

  void jump(Label to) { append({.opcode = Opcode::kJump, .label = to}); }
  // `first` is no constant.
  void jump_if(Value first, x86::Condition condition, Value second, Label to) {
    append_binary(Opcode::kCompare, first, second, condition, to);
  }
  void jump_if_any(Value value, Value bits, Label to) {
    append_binary(Opcode::kTest, value, bits, x86::Condition::kNotEqual, to);
  }
  void jump_if_none(Value value, Value bits, Label to) {
    append_binary(Opcode::kTest, value, bits, x86::Condition::kEqual, to);
  }
  template <class Append>
  void rarely_if(Value first, x86::Condition condition, Value second, Append&& append_operations) {
    const Label resume = label();
    jump_if(first, condition, second, out_of_line(resume, append_operations));
    bind(resume);
  }

  // Jumps unless all `size` bytes are 0.
  void probe(Value memory, int size, Label to) {
    append({.opcode = Opcode::kProbe, .label = to, .first = memory, .second = size});
  }
  // The same for shadow memory, where `to` is an exit, or lazy code that exits or makes the bytes 0. Passes
  // drop and merge checks, so the code at an exit must look for itself.
  void check(Value memory, int size, Label to) {
    append({.opcode = Opcode::kCheck, .label = to, .first = memory, .second = size});
  }
  // Exits if any of the bits is set in a word of the thread's state. A tool guards one word, and in code with
  // guards only helpers set its bits. A guard that begins a block is passed over where it is known to hold.
  void guard(Value word, std::uint64_t bits, Label exit) {
    append({.opcode = Opcode::kGuard, .label = exit, .first = word, .second = bits});
  }

  // Before an indirect branch: a register with its target, which may be `scratch`. Helpers then find it in
  // Context::branch_target.
  Value branch_target(const x86::Instruction& branch, Value scratch);
  // At the end of a block, and at an indirect branch after branch_target(): the address of the thread's top
  // guest::Frame. From here on r10 and r11 of the guest's cannot be read.
  Value use_frames() {
    append({.opcode = Opcode::kUseFrames});
    return register_value(kFrames);
  }
  // Tool::on_block_abandoned gets this if the guest faults between here and the next note.
  void note(const void* data);

  template <auto kGenerator>
  static void as_generator(tool::Tool& tool, Sequence& code, const x86::Instruction& instruction) {
    [&]<class Owner>(void (*generator)(Owner&, Sequence&, const x86::Instruction&)) {
      generator(static_cast<Owner&>(tool), code, instruction);
    }(kGenerator);
  }

 private:
  void append(const Operation& operation);
  void append_binary(Opcode opcode, Value first, Value second,
                     x86::Condition condition = x86::Condition::kAlways, Label label = Label::kNone);
  void append_call(const tool::NamedHelper& helper, const void* data);
  Label add_target(const Target& target);

  Region& region_;
  Code& code_;
  List* list_;
  int temporaries_ = 0;
  Value spare_;  // for an operand that no instruction takes as it is
};

}  // namespace mylna::ir
