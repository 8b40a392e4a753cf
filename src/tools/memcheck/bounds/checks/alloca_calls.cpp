// No debug information describes what alloca makes, but unoptimised code shows the size before it rounds it:
//
//   gcc     div rsi; imul rax, rax, 16; sub rsp, rax; mov rax, rsp; add rax, 15
//   clang   and rcx, -16; mov rax, rsp; sub rax, rcx; mov rsp, rax

#include "tools/memcheck/bounds/checks/sites.h"
#include "tools/memcheck/bounds/objects/stack_blocks.h"

namespace mylna::memcheck::bounds {
namespace {

constexpr std::int64_t kStackAlignment = 16;
thread_local std::uint64_t unrounded_size;

struct Growth {
  Address entry;
  x86::Gpr operand;
  bool subtracts;        // and otherwise moves
  std::uint64_t excess;  // of the value that was rounded over the size; 0 if it was not seen
};

void note_growth(tool::LeafCall call, const Growth& growth) {
  guest::Thread& thread = call.thread;
  const Address old_sp = thread.sp();
  const Address new_sp = growth.subtracts ? old_sp - thread.gpr(growth.operand) : thread.gpr(growth.operand);
  drop_stack_blocks_below(std::max(old_sp, new_sp));
  if (new_sp >= old_sp) return;
  const std::uint64_t size = growth.excess == 0 ? old_sp - new_sp : unrounded_size - growth.excess;
  // A signal handler may have come between.
  if (size <= old_sp - new_sp && old_sp - new_sp - size < 2 * kStackAlignment)
    add_stack_block(Range::sized(new_sp, size), growth.entry, thread.gpr(x86::kRbp));
}

void note_entry(tool::LeafCall call) { drop_stack_blocks_below(call.thread.sp()); }

}  // namespace

void plan_alloca_calls(const FunctionCode& function, std::vector<Site>& sites) {
  if (!function.seems_unoptimised) return;
  const std::vector<x86::Instruction>& code = function.instructions;
  const Address entry = function.pieces.front().start;
  std::vector<Site> found;
  for (std::size_t index = 3; index + 2 < code.size(); ++index) {
    if (!grows_frame(code[index])) continue;
    const auto is = [&](int distance, ZydisMnemonic mnemonic) {
      return code[index + distance].mnemonic == mnemonic;
    };
    const auto source = [&](int distance) { return code[index + distance].operand[1]; };
    Growth growth{entry, x86::Gpr(source(0).reg.index), is(0, ZYDIS_MNEMONIC_SUB)};
    const auto note_size = [&](int distance, x86::Gpr value, std::uint64_t excess) {
      growth.excess = excess;
      found.push_back(
          {code[index + distance].pc, [value](ir::Region& region, const x86::Instruction& rounding) {
             region.before(rounding).move(thread_word(&unrounded_size), ir::guest_register(value));
           }});
    };
    if (growth.subtracts) {
      if (!is(-2, ZYDIS_MNEMONIC_DIV) || !is(-1, ZYDIS_MNEMONIC_IMUL) || !source(1).is(x86::kRsp) ||
          !is(2, ZYDIS_MNEMONIC_ADD) || !source(2).is_immediate() || source(2).value >= kStackAlignment)
        return;
      // To align the block itself, gcc asks for a word more.
      note_size(-2, x86::kRax, kStackAlignment - 1 + (source(2).value == kStackAlignment - 1 ? 8 : 0));
    } else if (is(-3, ZYDIS_MNEMONIC_AND) && source(-3).is_immediate() &&
               source(-3).value == -kStackAlignment && source(-2).is(x86::kRsp) &&
               is(-1, ZYDIS_MNEMONIC_SUB) && source(-1).reg == code[index - 3].operand[0].reg) {
      note_size(-3, x86::Gpr(source(-1).reg.index), kStackAlignment - 1);
    } else if (is(-1, ZYDIS_MNEMONIC_AND) || is(-1, ZYDIS_MNEMONIC_SUB)) {
      return;
    }
    found.push_back({code[index].pc, [growth](ir::Region& region, const x86::Instruction& instruction) {
                       region.before(instruction).call<note_growth>(region.keep(growth));
                     }});
  }
  if (found.empty()) return;
  found.push_back({entry, [](ir::Region& region, const x86::Instruction& first) {
                     region.before(first).call<note_entry>();
                   }});
  sites.insert(sites.end(), found.begin(), found.end());
}

}  // namespace mylna::memcheck::bounds
