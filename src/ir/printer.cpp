#include "ir/printer.h"

#include <fmt/core.h>

#include <set>

namespace mylna::ir {
namespace {

std::string number_text(std::int64_t number) {
  return number >= -256 && number <= 256 ? fmt::format("{}", number)
                                         : fmt::format("{:#x}", static_cast<std::uint64_t>(number));
}

std::string register_text(int number) {
  constexpr std::array kNames{"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi",    "rdi",  "r8",  "r9",
                              "r10", "r11", "r12", "r13", "r14", "r15", "frames", "word", "held"};
  return number < kFirstTemporary ? kNames[number] : fmt::format("t{}", number - kFirstTemporary);
}

std::string address_text(const Value& memory) {
  constexpr std::int64_t kState = offsetof(guest::Context, tool_state);
  const bool is_state = memory.space == Space::kContext && memory.number >= kState;
  const std::int64_t offset = memory.number - (is_state ? kState : 0);
  std::string sum = memory.base != kNoRegister ? register_text(memory.base) : "";
  if (memory.index != kNoRegister) sum += fmt::format("+{}*{}", register_text(memory.index), memory.scale);
  if (offset != 0 || sum.empty())
    sum += (offset < 0 ? "-" : sum.empty() ? "" : "+") + number_text(std::abs(offset));
  constexpr std::array kSpaces{"", "context", "segment"};
  return fmt::format("{}[{}]", is_state ? "state" : kSpaces[static_cast<int>(memory.space)], sum);
}

std::string value_text(const Value& value) {
  if (value.is_constant()) return number_text(value.number);
  return (value.is_memory() ? address_text(value) : register_text(value.base)) +
         (value.size == 8 ? "" : fmt::format(":{}", value.size));
}

std::string label_text(const Region& region, Label label) {
  const Target& target = region.target(label);
  if (target.kind == Target::Kind::kExit)
    return fmt::format("exit {:#x}{}", target.pc, target.version == tool::Version::kSecond ? " second" : "");
  if (target.kind == Target::Kind::kLazy) return "lazy, then " + label_text(region, target.resume);
  return fmt::format("L{}", static_cast<int>(label));
}

// The last word before the end of the template's argument.
std::string_view helper_name(std::string_view signature) {
  signature = signature.substr(signature.find("kFunction"));
  signature = signature.substr(0, signature.find_first_of(";]"));
  return signature.substr(signature.find_last_of(":& ") + 1);
}

void print_list(const Region& region, const List& list, std::set<Label>& out_of_line, std::string& text) {
  region.for_each(list, [&](const Operation& operation) {
    text +=
        fmt::format("{}{}\n", operation.opcode == Opcode::kLabel ? "  " : "    ", print(region, operation));
    if (operation.branches() && region.target(operation.label).kind == Target::Kind::kOutOfLine)
      out_of_line.insert(operation.label);
  });
}

}  // namespace

std::string print(const Region& region, const Operation& operation) {
  constexpr std::array kArithmetic{"=", "", "+=", "-=", "&=", "|=", "^=", "<<=", ">>=", "*="};
  constexpr std::array kConditions{"o", "no", "<u", ">=u", "==", "!=", "<=u", ">u",
                                   "s", "ns", "p",  "np",  "<",  ">=", "<=",  ">"};
  const Value &first = operation.first, &second = operation.second;
  const std::string to = label_text(region, operation.label);
  const char* condition = kConditions[static_cast<int>(operation.condition) % kConditions.size()];
  switch (operation.opcode) {
    case Opcode::kNothing: return "";
    case Opcode::kAddress: return fmt::format("{} = &{}", value_text(first), address_text(second));
    case Opcode::kTick: return "tick " + value_text(first);
    case Opcode::kFill:
      return fmt::format("fill {} {} with {:#x}", address_text(first), second.number, operation.pattern);
    case Opcode::kCall:
      return fmt::format("call {}",
                         helper_name(pointer_to<const tool::NamedHelper>(first.number)->signature));
    case Opcode::kLatchTarget: return "target = " + value_text(first);
    case Opcode::kUseFrames: return "use frames";
    case Opcode::kNote: return "note";
    case Opcode::kLabel: return to + ":";
    case Opcode::kJump: return "goto " + to;
    case Opcode::kCompare:
      return fmt::format("if {} {} {} goto {}", value_text(first), condition, value_text(second), to);
    case Opcode::kTest:
      return fmt::format("if {} & {} {} 0 goto {}", value_text(first), value_text(second), condition, to);
    case Opcode::kGuard: return fmt::format("guard {} {:#x} else {}", value_text(first), second.number, to);
    case Opcode::kProbe: return fmt::format("probe {} {} else {}", address_text(first), second.number, to);
    case Opcode::kCheck: return fmt::format("check {} {} else {}", address_text(first), second.number, to);
    default:
      return fmt::format("{} {} {}", value_text(first),
                         kArithmetic[static_cast<int>(operation.opcode) - static_cast<int>(Opcode::kMove)],
                         value_text(second));
  }
}

std::string print(const Region& region) {
  std::string text;
  std::set<Label> waiting, printed;
  print_list(region, region.preheader_code().operations, waiting, text);
  for (const x86::Instruction& instruction : region.instructions()) {
    const Region::Node& node = region.node(instruction);
    if (node.is_join) text += fmt::format("  {:#x}:\n", instruction.pc);
    print_list(region, node.before.operations, waiting, text);
    const std::string line =
        instruction.length > instruction.bytes.size()
            ? fmt::format("{:x}  (marker)\n", instruction.pc)
            : x86::disassemble(std::span(instruction.bytes).first(instruction.length), instruction.pc);
    text += line.substr(line.find_first_not_of(' '));
    if (node.when_taken != nullptr) text += "    if taken, lazy\n";
    print_list(region, node.after.operations, waiting, text);
  }
  while (!waiting.empty()) {
    const Label label = waiting.extract(waiting.begin()).value();
    if (!printed.insert(label).second) continue;
    text += fmt::format("  {}:\n", label_text(region, label));
    print_list(region, region.target(label).operations, waiting, text);
    text += fmt::format("    goto {}\n", label_text(region, region.target(label).resume));
  }
  for (const Range range : region.assumptions())
    text += fmt::format("assumes {:#x} to {:#x}\n", range.start, range.end);
  return text;
}

}  // namespace mylna::ir
