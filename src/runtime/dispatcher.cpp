#include "runtime/dispatcher.h"

#include "gdbserver/server.h"
#include "guest/borrowing.h"
#include "guest/vector_state.h"
#include "os/loader/loader.h"
#include "os/signals/signals.h"
#include "runtime/trap_flag.h"

namespace mylna::runtime {
namespace {

constexpr unsigned kDispatchesPerChaoticFlush = 300;

translate::Translator* the_translator;

// The one place where a thread is between two guest instructions and holds nothing of the code cache.
[[gnu::noinline]] void continue_at_rip(guest::Thread& thread) {
  for (;;) {
    os::process().world.yield_if_stopped(thread);
    if (guest::chaos::enabled && guest::chaos::once_in(kDispatchesPerChaoticFlush)) [[unlikely]] {
      thread.save_extended_state();
      the_translator->flush(thread);
    }
    os::tool().on_dispatch(thread);
    if (thread.traced_attempts != 0) [[unlikely]]
      finish_traced_step(thread);
    if (thread.signal_pending) {
      os::deliver_pending_signals(thread);
      continue;
    }
    if (gdbserver::attached && gdbserver::steer(thread)) [[unlikely]] {
      if (thread.resume != nullptr) return;
      continue;
    }
    thread.resume = thread.trap_flag ? begin_traced_step(thread, *the_translator)
                                     : the_translator->entry(thread, thread.regs.rip);
    if (thread.resume != nullptr) return;
    if (const Address stub = os::vsyscall_stub(thread.regs.rip)) {
      thread.regs.rip = stub;
    } else {
      os::tool().on_fetch_fault(thread);
      os::raise_fetch_fault(thread, the_translator->fetch_fault_address(thread.regs.rip));
    }
  }
}

}  // namespace

void attach_dispatcher(translate::Translator& instance) { the_translator = &instance; }

void continue_unintercepted(guest::Thread& thread, Address pc) {
  thread.regs.rip = pc;
  thread.resume = the_translator->entry(thread, pc, tool::Version::kUnintercepted);
}

void dispatch(guest::Thread* thread) noexcept {
  if (thread->site > translate::kUnknownCall) [[likely]] {
    if ((thread->site & translate::kBorrowedSite) != 0) guest::give_registers_back(*thread);
    thread->site &= ~translate::kBorrowedSite;
    const tool::Site& site = the_translator->site(thread->site);
    thread->regs.rip = site.pc;
    thread->resume = site.resume;
    site.helper(*thread, site);
  } else if (thread->site != translate::kHelperDone) {
    thread->resume = nullptr;
    thread->site == translate::kInterrupted ? os::complete_interruption(*thread)
                                            : guest::give_registers_back(*thread);
    the_translator->complete_branch(*thread, static_cast<translate::SpecialSite>(thread->site));
  }
  if (thread->resume == nullptr) continue_at_rip(*thread);
  if (thread->extended_saved) guest::extended_image(*thread);
  if ((address_of(thread->resume) & guest::kResumesBorrowed) == 0) return;
  thread->resume = pointer_to(address_of(thread->resume) & ~guest::kResumesBorrowed);
  guest::borrow_registers(*thread);
}

}  // namespace mylna::runtime
