#include <ucontext.h>

#include <cstring>

#include "guest/layout.h"
#include "guest/memory.h"
#include "guest/signal_context.h"
#include "guest/vector_state.h"
#include "os/signals/signals.h"
#include "os/signals/timer_respite.h"
#include "x86/cpu.h"
#include "x86/user_mode.h"

namespace mylna::os {
namespace {

// The kernel's rt_sigframe.
struct SignalFrame {
  Address restorer;
  std::uint64_t flags;
  Address link;
  stack_t stack;
  mcontext_t machine;
  SignalSet mask;
  siginfo_t info;
};

// In the unused end of the legacy image, to say that an xsave image follows.
struct ImageTrailer {
  static constexpr std::size_t kOffset = 464;
  static constexpr std::uint32_t kMagic = 0x46505853, kEndMagic = 0x46505845;
  std::uint32_t magic, extended_size;
  std::uint64_t components;
  std::uint32_t image_size;
};

std::uint64_t image_bytes() { return x86::host_cpu().xsave_size + sizeof ImageTrailer::kEndMagic; }

bool write_image(Thread& thread, Address to) {
  const auto image = guest::extended_image(thread);
  const x86::HostCpu& cpu = x86::host_cpu();
  const ImageTrailer trailer{cpu.has_xsave ? ImageTrailer::kMagic : 0,
                             static_cast<std::uint32_t>(image_bytes()), cpu.xsave_components, cpu.xsave_size};
  return guest::copy_out(to, image.data(), image.size()) &&
         guest::write(to + ImageTrailer::kOffset, trailer) &&
         guest::write(to + image.size(), ImageTrailer::kEndMagic);
}

bool read_image(Thread& thread, Address from) {
  if (from == 0) {
    guest::reset_extended_state(thread);
    return true;
  }
  const auto trailer = guest::read<ImageTrailer>(from + ImageTrailer::kOffset);
  std::array<std::uint8_t, sizeof thread.extended> image;
  const std::size_t size = trailer && trailer->magic == ImageTrailer::kMagic ? x86::host_cpu().xsave_size
                                                                             : guest::kLegacyImageSize;
  if (!guest::copy_in(image.data(), from, size)) return false;
  guest::load_extended_image(thread, std::span(image).first(size));
  return true;
}

SignalFrame describe_interruption(const Thread& thread, const ReceivedSignal& signal, Address image) {
  constexpr std::uint64_t kHasXsaveImage = 1, kHasStackSegment = 6;
  constexpr greg_t kSegments = 0x002B'0000'0000'0033;
  const ThreadSignals& signals = thread_signals();
  SignalFrame frame{.flags = kHasStackSegment | (x86::host_cpu().has_xsave ? kHasXsaveImage : 0),
                    .stack = signals.alternate,
                    .mask = signals.mask,
                    .info = signal.info};
  auto* slots = static_cast<greg_t*>(frame.machine.gregs);
  for (int index = 0; index < x86::kGprCount; ++index)
    slots[guest::kContextSlots[index]] = static_cast<greg_t>(thread.regs.gpr[index]);
  slots[REG_RIP] = static_cast<greg_t>(thread.regs.rip);
  slots[REG_EFL] = static_cast<greg_t>(thread.regs.rflags | (thread.trap_flag ? x86::kTrapFlag : 0));
  slots[REG_CSGSFS] = kSegments;
  slots[REG_ERR] = static_cast<greg_t>(signal.error_code);
  slots[REG_TRAPNO] = static_cast<greg_t>(signal.trap_number);
  slots[REG_OLDMASK] = static_cast<greg_t>(signals.mask);
  if (signal.trap_number != 0) slots[REG_CR2] = static_cast<greg_t>(address_of(signal.info.si_addr));
  frame.machine.fpregs = pointer_to<_libc_fpstate>(image);
  return frame;
}

}  // namespace

bool enter_handler(Thread& thread, const ReceivedSignal& signal, const SignalAction& action) {
  ThreadSignals& signals = thread_signals();
  const stack_t alternate = signals.alternate;
  const bool switches =
      (action.flags & SA_ONSTACK) != 0 && alternate.ss_size != 0 && !is_on_alternate_stack(thread.sp());
  const Address top =
      switches ? address_of(alternate.ss_sp) + alternate.ss_size : thread.sp() - guest::kRedZone;
  const Address image = align_down(top - image_bytes(), 64);
  const Address sp = align_down(image - sizeof(SignalFrame), 16) - 8;
  if ((switches || is_on_alternate_stack(thread.sp())) && sp <= address_of(alternate.ss_sp)) return false;

  SignalFrame frame = describe_interruption(thread, signal, image);
  frame.restorer = action.restorer;
  if ((action.flags & kHasRestorer) == 0 || !write_image(thread, image) || !guest::write(sp, frame))
    return false;

  tool().on_signal_enter(thread, {sp, image + image_bytes()});
  thread.calls.push_interrupted(thread.regs.rip, sp + sizeof(Address));
  thread.calls.push(action.restorer + 1, sp);
  if (switches && (alternate.ss_flags & kAutoDisarm) != 0) signals.alternate = {nullptr, SS_DISABLE, 0};
  thread.regs.rip = action.handler;
  thread.gpr(x86::kRsp) = sp;
  thread.gpr(x86::kRax) = 0;
  thread.gpr(x86::kRdi) = signal.info.si_signo;
  thread.gpr(x86::kRsi) = sp + offsetof(SignalFrame, info);
  thread.gpr(x86::kRdx) = sp + offsetof(SignalFrame, flags);
  thread.regs.rflags &= ~std::uint64_t{x86::kDirection};
  thread.trap_flag = false;
  thread.calls.update_stack_low(sp);
  guest::reset_extended_state(thread);
  return true;
}

long return_from_signal(Thread& thread) {
  const Address start = thread.sp() - sizeof(Address);
  const auto frame = guest::read<SignalFrame>(start);
  if (frame && !open_mask_to_ticks(thread, frame->mask)) return kRestart;
  if (frame) adopt_signal_mask(thread, frame->mask);
  if (!frame || !read_image(thread, address_of(frame->machine.fpregs))) {
    raise_fault(thread, SIGSEGV, SI_KERNEL, 0);
    return kRegistersSet;
  }
  const auto* slots = static_cast<const greg_t*>(frame->machine.gregs);
  if (!is_on_alternate_stack(thread.sp())) change_alternate_stack(thread, frame->stack);
  for (int index = 0; index < x86::kGprCount; ++index)
    thread.regs.gpr[index] = slots[guest::kContextSlots[index]];
  thread.regs.rflags = x86::load_flags(thread.regs.rflags, slots[REG_EFL]);
  thread.trap_flag = (slots[REG_EFL] & x86::kTrapFlag) != 0;
  thread.regs.rip = slots[REG_RIP];
  thread.calls.follow_signal_return(start + sizeof(Address), thread.sp());
  tool().on_signal_return(thread, {start, align_up(start + sizeof(SignalFrame), 64) + image_bytes()});
  return kRegistersSet;
}

}  // namespace mylna::os
