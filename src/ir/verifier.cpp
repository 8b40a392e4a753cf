#include "ir/verifier.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "ir/printer.h"

namespace mylna::ir {
namespace {

// A bit for each register that may be read.
using Readable = std::uint32_t;
constexpr Readable bit_of(int number) { return number == kNoRegister ? 0 : 1U << number; }
constexpr Readable kTemporaries = ~(bit_of(kFirstTemporary) - 1);

// Follows every path through the code at one point.
class CodeVerifier {
 public:
  CodeVerifier(const Region& region, const x86::Instruction& instruction, bool is_before)
      : region_(region), instruction_(instruction), is_before_(is_before) {}

  std::optional<std::string> run(const Code& code) {
    find_labels(code.operations);
    follow(code.operations.first, Label::kNone,
           (bit_of(kFrames) - 1) | bit_of(kToolWord) | (region_.held_register() ? bit_of(kHeld) : 0));
    return breach_;
  }

 private:
  struct Place {
    std::uint32_t operation;
    Label resume;  // at the end of its list
    std::optional<Readable> readable;
  };

  void fail(const Operation& operation, std::string_view rule) {
    if (!breach_)
      breach_ = fmt::format("`{}` at {:#x}: {}", print(region_, operation), instruction_.pc, rule);
  }

  void find_labels(const List& list, Label resume = Label::kNone) {
    region_.for_each(list, [&](const Operation& operation) {
      const Target& target = region_.target(operation.label);
      if (operation.opcode == Opcode::kLabel &&
          (target.kind != Target::Kind::kInline ||
           !places_.emplace(operation.label, Place{operation.next, resume}).second))
        fail(operation, "the label has a place already");
      if (operation.branches() && target.kind == Target::Kind::kOutOfLine &&
          places_.emplace(operation.label, Place{target.operations.first, target.resume}).second)
        find_labels(target.operations, target.resume);
    });
  }

  void reach(const Operation& from, Label label, Readable readable) {
    const Target& target = region_.target(label);
    if (target.kind == Target::Kind::kExit) return;
    if (target.kind == Target::Kind::kLazy) {
      if (!is_before_) fail(from, "lazy code may come only before an instruction");
      return reach(from, target.resume, readable & ~kTemporaries);
    }
    const auto found = places_.find(label);
    if (found == places_.end()) return fail(from, "the label is not bound in this sequence");
    Place& place = found->second;
    if (place.readable && (*place.readable & ~readable) == 0) return;
    place.readable = place.readable.value_or(readable) & readable;
    follow(place.operation, place.resume, *place.readable);
  }

  void follow(std::uint32_t index, Label resume, Readable readable) {
    for (; index != 0; index = region_.operation(index).next) {
      const Operation& operation = region_.operation(index);
      if (operation.opcode == Opcode::kNothing) continue;
      readable = apply(operation, readable);
      if (operation.branches() || operation.opcode == Opcode::kLabel)
        reach(operation, operation.label, readable);
      if (operation.opcode == Opcode::kJump || operation.opcode == Opcode::kLabel) return;
    }
    if (resume != Label::kNone) reach({.opcode = Opcode::kJump, .label = resume}, resume, readable);
  }

  Readable apply(const Operation& operation, Readable readable) {
    const Value &first = operation.first, &second = operation.second;
    const bool sets_register = operation.changes_first() && first.is_register();
    const bool overwrites =
        sets_register && (operation.opcode == Opcode::kMove || operation.opcode == Opcode::kAddress);
    const Readable read = (overwrites ? 0 : bit_of(first.base)) | bit_of(first.index) | bit_of(second.base) |
                          bit_of(second.index);
    if ((read & ~readable) != 0) fail(operation, "it reads a register that is not set on every path");
    if (sets_register && first.base <= kFrames) fail(operation, "that register may only be read");
    if ((operation.changes_first() || operation.opcode == Opcode::kCompare) && first.is_constant())
      fail(operation, "its first operand is a constant");
    check_kind(operation);
    if (operation.opcode == Opcode::kCall) return readable & ~kTemporaries;
    if (operation.opcode == Opcode::kUseFrames)
      return (readable | bit_of(kFrames)) & ~(bit_of(x86::kR10) | bit_of(x86::kR11));
    return readable | (sets_register ? bit_of(first.base) : 0);
  }

  void check_kind(const Operation& operation) {
    const Target::Kind leads_to = region_.target(operation.label).kind;
    switch (operation.opcode) {
      case Opcode::kCall:
        if (region_.held_register()) fail(operation, "a call would lose the held temporary");
        break;
      case Opcode::kGuard:
        if (leads_to != Target::Kind::kExit) fail(operation, "a guard must exit");
        break;
      case Opcode::kCheck:
        if (leads_to < Target::Kind::kLazy) fail(operation, "a check must exit, or lead to lazy code");
        break;
      case Opcode::kFill:
        if (operation.pattern != 0 && operation.pattern != 0xFF)
          fail(operation, "no such pattern can be filled");
        break;
      case Opcode::kLatchTarget: is_latched_ = true; break;
      case Opcode::kUseFrames:
        if (instruction_.is_indirect_branch() && !is_latched_ && region_.instructions().size() > 1)
          fail(operation, "the branch's target must be taken first");
        if (std::ranges::none_of(region_.blocks(), [&](Block each) { return &each.back() == &instruction_; }))
          fail(operation, "the block goes on");
        break;
      default: break;
    }
  }

  const Region& region_;
  const x86::Instruction& instruction_;
  const bool is_before_;
  bool is_latched_ = false;
  std::map<Label, Place> places_;
  std::optional<std::string> breach_;
};

}  // namespace

std::optional<std::string> verify(const Region& region) {
  const x86::Instruction& first = region.instructions().front();
  if (!region.is_closed_loop() && !region.preheader_code().operations.empty())
    return fmt::format("the region at {:#x} has a preheader, and is no closed loop", first.pc);
  if (auto breach = CodeVerifier(region, first, false).run(region.preheader_code())) return breach;
  for (const x86::Instruction& instruction : region.instructions()) {
    const Region::Node& node = region.node(instruction);
    if (!instruction.falls_through() && !node.after.operations.empty())
      return fmt::format("nothing runs after the instruction at {:#x}", instruction.pc);
    if (node.when_taken != nullptr && instruction.flow != x86::Flow::kBranch)
      return fmt::format("the instruction at {:#x} is no conditional branch", instruction.pc);
    if (auto breach = CodeVerifier(region, instruction, true).run(node.before)) return breach;
    if (auto breach = CodeVerifier(region, instruction, false).run(node.after)) return breach;
  }
  return std::nullopt;
}

}  // namespace mylna::ir
