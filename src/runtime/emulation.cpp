#include "runtime/emulation.h"

#include <fmt/core.h>

#include <map>

#include "gdbserver/server.h"
#include "guest/memory.h"
#include "os/signals/signals.h"
#include "runtime/client_requests.h"
#include "runtime/dispatcher.h"
#include "x86/user_mode.h"

namespace mylna::runtime {
namespace {

using guest::Thread;
using x86::Instruction;

// glibc asks for the cache descriptions hundreds of times, and a hypervisor traps each question.
x86::CpuidResult cpuid(std::uint32_t leaf, std::uint32_t subleaf) {
  const x86::CpuLevel level = cpu_level(os::process().options);
  if (leaf != 2 && leaf != 4) return x86::guest_cpuid(level, leaf, subleaf);
  static std::mutex mutex;
  static std::map<std::pair<std::uint32_t, std::uint32_t>, x86::CpuidResult> answers;
  const std::lock_guard lock(mutex);
  const auto [answer, is_new] = answers.try_emplace({leaf, leaf == 4 ? subleaf : 0});
  if (is_new) answer->second = x86::guest_cpuid(level, leaf, subleaf);
  return answer->second;
}

void set_result(Thread& thread, x86::Gpr index, std::uint64_t value) {
  thread.gpr(index) = value;
  os::tool().on_register_written(thread, index);
}

void return_from_interrupt(Thread& thread) {
  const auto frame = guest::read<std::array<std::uint64_t, 5>>(thread.sp());
  if (!frame) return os::raise_fault(thread, SIGSEGV, SEGV_MAPERR, thread.sp());
  thread.regs.rip = (*frame)[0];
  thread.regs.rflags = x86::load_flags(thread.regs.rflags, (*frame)[2]);
  thread.trap_flag = ((*frame)[2] & x86::kTrapFlag) != 0;
  thread.calls.follow_stack_pointer(thread.sp(), (*frame)[3]);
  thread.gpr(x86::kRsp) = (*frame)[3];
}

void return_and_pop(Thread& thread, const Instruction& instruction) {
  const Address slot = thread.sp();
  const auto target = guest::read<Address>(slot);
  if (!target) return os::raise_fault(thread, SIGSEGV, SEGV_MAPERR, slot);
  thread.calls.follow_return(slot);
  thread.regs.rip = *target;
  thread.gpr(x86::kRsp) += 8 + static_cast<std::uint16_t>(instruction.operand[0].value);
  os::tool().on_stack_released(thread, {slot, thread.sp()});
}

void emulate(Thread& thread, const Instruction& instruction) {
  const auto named = x86::Gpr(instruction.operand[0].reg.index);
  const std::uint64_t width = instruction.operand_size == 8 ? UINT64_MAX : UINT32_MAX;
  const auto ecx = static_cast<std::uint32_t>(thread.gpr(x86::kRcx));
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_RET: return return_and_pop(thread, instruction);
    case ZYDIS_MNEMONIC_IRETQ: return return_from_interrupt(thread);
    case ZYDIS_MNEMONIC_XBEGIN:  // a transaction may always abort
      set_result(thread, x86::kRax, 0);
      thread.regs.rip = instruction.target();
      return;
    case ZYDIS_MNEMONIC_CPUID: {
      const x86::CpuidResult result = cpuid(thread.gpr(x86::kRax), ecx);
      set_result(thread, x86::kRax, result.eax);
      set_result(thread, x86::kRbx, result.ebx);
      set_result(thread, x86::kRcx, result.ecx);
      set_result(thread, x86::kRdx, result.edx);
      break;
    }
    case ZYDIS_MNEMONIC_XGETBV:
      if (ecx > 1) return os::raise_fault(thread, SIGSEGV, SI_KERNEL, 0);
      set_result(thread, x86::kRax, x86::guest_xcr0(cpu_level(os::process().options)));
      set_result(thread, x86::kRdx, 0);
      break;
    case ZYDIS_MNEMONIC_RDFSBASE: set_result(thread, named, thread.regs.fs_base & width); break;
    case ZYDIS_MNEMONIC_RDGSBASE: set_result(thread, named, thread.regs.gs_base & width); break;
    case ZYDIS_MNEMONIC_WRFSBASE: thread.regs.fs_base = thread.gpr(named) & width; break;
    default: thread.regs.gs_base = thread.gpr(named) & width; break;
  }
  thread.regs.rip = instruction.next();
}

void call_unwrapped(Thread& thread, const Instruction& instruction) {
  const Address slot = thread.sp() - 8;
  if (!guest::write(slot, instruction.next())) return os::raise_fault(thread, SIGSEGV, SEGV_MAPERR, slot);
  thread.gpr(x86::kRsp) = slot;
  thread.calls.push(instruction.next(), slot);
  continue_unintercepted(thread, thread.gpr(x86::kRax));
}

void refuse(Thread& thread, const Instruction& instruction) {
  if (instruction.mnemonic != ZYDIS_MNEMONIC_INVALID) {
    std::string text =
        x86::disassemble(std::span(instruction.bytes).first(instruction.length), instruction.pc);
    text.pop_back();
    os::process().log.print(
        fmt::format("mylna cannot run this instruction (a far branch, or an unusual use of fs or gs); "
                    "raising SIGILL at\n{}",
                    text));
  }
  os::raise_fault(thread, SIGILL, ILL_ILLOPN, instruction.pc);
}

}  // namespace

x86::CpuLevel cpu_level(const options::Options& options) { return static_cast<x86::CpuLevel>(options.cpu); }

void run_special_instruction(Thread& thread, const tool::Site& site) {
  thread.save_extended_state();
  const auto& kept = site.data_as<Instruction>();
  if (kept.flow == x86::Flow::kSyscall)
    return (gdbserver::attached ? gdbserver::handle_syscall : os::handle_syscall)(thread, kept.next());
  const Instruction instruction = kept;  // the code cache may be emptied on the way
  thread.redirect(instruction.pc);
  switch (instruction.flow) {
    case x86::Flow::kEmulated: return emulate(thread, instruction);
    case x86::Flow::kCallUnwrapped: return call_unwrapped(thread, instruction);
    case x86::Flow::kGetUnwrapped: set_result(thread, x86::kRax, thread.unwrapped_function); break;
    case x86::Flow::kClientRequest: return handle_client_request(thread, instruction.next());
    default: return refuse(thread, instruction);
  }
  thread.redirect(instruction.next());
}

}  // namespace mylna::runtime
