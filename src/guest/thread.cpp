#include "guest/thread.h"

#include <sys/mman.h>

#include <new>

#include "base/raw_syscall.h"
#include "guest/borrowing.h"
#include "guest/vector_state.h"
#include "x86/cpu.h"

namespace mylna::guest {
namespace {

// Translated code polls by touching this page: one instruction and no branch.
alignas(kPageSize) thread_local std::array<std::uint8_t, kPageSize> poll_page;
alignas(Thread) thread_local std::array<std::uint8_t, sizeof(Thread)> thread_storage;
thread_local Thread* current_thread;

std::int32_t offset_from_fs(const void* variable) {
  return static_cast<std::int32_t>(address_of(variable) - address_of(__builtin_thread_pointer()));
}

}  // namespace

Thread::Thread(std::size_t call_stack_bytes)
    : Context{}, calls(*this, call_stack_bytes), poll_page_(poll_page.data()) {
  self = this;
  tid = static_cast<int>(raw_syscall(SYS_gettid));
}

Thread& Thread::create(std::size_t call_stack_bytes) {
  current_thread = new (thread_storage.data()) Thread(call_stack_bytes);
  return *current_thread;
}

void Thread::destroy() {
  // From here on no signal handler finds the thread, and none interrupts it.
  Thread* const thread = std::exchange(current_thread, nullptr);
  thread->clear_interrupt();
  thread->~Thread();
}

Thread* Thread::current() { return current_thread; }

std::int32_t Thread::context_offset() { return offset_from_fs(thread_storage.data()); }
std::int32_t Thread::poll_offset() { return offset_from_fs(poll_page.data()); }

Address Thread::address_of(const x86::Instruction& instruction, const x86::Operand& operand,
                           std::int64_t index) const {
  Address address = operand.value + index * operand.scale;
  if (operand.reg) address += regs.gpr[operand.reg.index];
  if (instruction.address32) address = static_cast<std::uint32_t>(address);
  if (operand.segment == x86::Segment::kFlat) return address;
  return address + (operand.segment == x86::Segment::kFs ? regs.fs_base : regs.gs_base);
}

void Thread::save_extended_state() {
  if (extended_saved) return;
  extended_saved = true;
  const x86::HostCpu& cpu = x86::host_cpu();
  if (cpu.has_xsave) {
    asm volatile("xsave64 %0" : "+m"(extended) : "a"(cpu.xsave_components), "d"(0));
  } else {
    asm volatile("fxsave64 %0" : "+m"(extended));
  }
  // The guest may have unmasked exceptions, and dirty upper halves slow the runtime's SSE code.
  constexpr std::uint32_t kDefaultMxcsr = 0x1F80;
  asm volatile("ldmxcsr %0" : : "m"(kDefaultMxcsr));
  if (cpu.has_avx) asm volatile("vzeroupper");
}

void Thread::put_back(const Scratch& scratch) {
  for (int index = 0; index < x86::kGprCount; ++index) {
    if ((scratch.gprs >> index & 1) != 0) std::swap(regs.gpr[index], spill[index]);
  }
  if (scratch.flags) {
    const std::uint64_t flags = (spilled_flags >> 8 & 0xFF) | ((spilled_flags & 1) != 0 ? x86::kOverflow : 0);
    regs.rflags = (regs.rflags & ~std::uint64_t{x86::kArithmeticFlags}) | (flags & x86::kArithmeticFlags);
  }
  if (scratch.vector) set_vector_value(*this, Scratch::kVector, vector_spill);
  if (scratch.borrowed) give_registers_back(*this);
}

void Thread::interrupt() { raw_syscall(SYS_mprotect, poll_page_, kPageSize, PROT_NONE); }
void Thread::clear_interrupt() { raw_syscall(SYS_mprotect, poll_page_, kPageSize, PROT_READ | PROT_WRITE); }
bool Thread::is_poll_address(Address address) const { return address == mylna::address_of(poll_page_); }

}  // namespace mylna::guest
