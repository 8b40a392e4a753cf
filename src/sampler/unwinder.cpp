#include "sampler/unwinder.h"

namespace mylna::sampler {
namespace {

std::optional<Registers> return_through(Address slot, Registers registers, StackMemory& memory,
                                        CodeMap& code) {
  const auto return_address = memory.word_at(slot);
  if (!return_address || !code.find(*return_address)) return std::nullopt;
  registers.set(Registers::kPc, return_address);
  registers.set(Registers::kStackPointer, slot + sizeof(Address));
  return registers;
}

std::optional<Registers> guess_caller(const Registers& callee, bool interrupted, StackMemory& memory,
                                      CodeMap& code) {
  // Stubs and small generated functions make no frame.
  if (interrupted) {
    if (auto caller = return_through(callee.sp(), callee, memory, code)) return caller;
  }
  constexpr std::uint64_t kLargestFrame = 1 * kMiB;
  const auto frame = callee.get(Registers::kFramePointer);
  if (!frame || *frame - callee.sp() > kLargestFrame) return std::nullopt;
  auto caller = return_through(*frame + sizeof(Address), callee, memory, code);
  if (caller) caller->set(Registers::kFramePointer, memory.word_at(*frame));
  return caller;
}

// Past the end of the copy. The kernel follows rbp blindly, so its chain holds only while each frame's
// unwind rule says that rbp is its frame pointer.
void follow_frame_chain(Stack& stack, std::span<const Address> return_addresses, CodeMap& code) {
  for (const Address return_address : return_addresses) {
    const CodeLocation callee = stack.frames.back();
    const FrameRule* rule = callee.object->rule_at(callee.address);
    if (callee.object->image() && (rule == nullptr || !rule->uses_frame_pointer())) return;
    const auto caller = code.find(return_address - 1);
    if (!caller) return;
    stack.frames.push_back(*caller);
  }
  const FrameRule* rule = stack.frames.back().object->rule_at(stack.frames.back().address);
  if (rule != nullptr && rule->is_outermost()) stack.end = Stack::End::kWhole;
}

}  // namespace

Stack unwind(Registers registers, StackMemory& memory, CodeMap& code) {
  Stack stack;
  bool interrupted = true;  // the pc is no return address
  while (registers.pc() != 0) {
    const auto location = code.find(registers.pc() - (interrupted ? 0 : 1));
    if (!location) {
      stack.end = Stack::End::kBroken;
      break;
    }
    stack.frames.push_back(*location);
    const FrameRule* rule = location->object->rule_at(location->address);
    const auto& image = location->object->image();
    if (rule != nullptr ? rule->is_outermost() : image && location->address == image->header().e_entry) break;

    const auto caller =
        rule ? rule->caller(registers, memory) : guess_caller(registers, interrupted, memory, code);
    // The ABI marks the outermost frame with a null frame pointer.
    if (!caller && rule == nullptr && !interrupted && image && registers.get(Registers::kFramePointer) == 0) {
      break;
    }
    // A signal handler may run on any stack; elsewhere a stack that does not shrink would loop.
    const bool signal_frame = rule != nullptr && rule->is_signal_frame();
    const bool advances = caller && (signal_frame || caller->sp() + (interrupted ? 1 : 0) > registers.sp());
    if (!advances || stack.frames.size() == kMaxStackDepth) {
      stack.end = advances || memory.ran_out() ? Stack::End::kCut : Stack::End::kBroken;
      const auto frame_pointer = registers.get(Registers::kFramePointer);
      if (!caller && memory.ran_out() && frame_pointer)
        follow_frame_chain(stack, memory.chain_from(*frame_pointer), code);
      break;
    }
    interrupted = signal_frame;
    registers = *caller;
  }
  return stack;
}

}  // namespace mylna::sampler
