#include "os/tasks/termination.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "base/private_fd.h"
#include "base/raw_syscall.h"
#include "base/text.h"
#include "guest/layout.h"
#include "guest/memory.h"
#include "os/files/descriptor_checks.h"
#include "os/signals/held_signals.h"
#include "os/signals/signals.h"
#include "os/tasks/core_file.h"
#include "os/tasks/task.h"
#include "report/run_status.h"

namespace mylna::os {
namespace {

struct Ending {
  int status;
  int signal;
  guest::Registers registers;
  guest::CallStack::Snapshot calls;
  std::vector<Address> cleanups;  // the last runs first
};
std::optional<Ending> ending;
std::atomic<Address> libc_cleanup, cxx_cleanup;
std::vector<std::function<void(Thread&, int, int)>> exit_hooks;

[[noreturn]] void finish(Thread& thread) {
  thread.regs = ending->registers;
  thread.calls.restore(ending->calls);
  for (const auto& hook : exit_hooks) hook(thread, ending->status, ending->signal);
  report::Reporter& reporter = process().reporter;
  reporter.program_ended();
  report_open_descriptors(thread);
  process().exit_status = ending->status & 0xFF;
  process().fatal_signal = ending->signal;
  tool().on_program_end(thread);
  process().log.progress().remove_line();
  if (process().options.stats) process().log.debug(kernel().statistics());
  reporter.finish();
  const int status = ending->signal != 0 ? 0
                                         : report::final_status(process().options, process().log,
                                                                reporter.exit_status(ending->status));
  if (ending->signal == 0) process().translations->store();
  if (release_memory_sharers(thread)) process().world.park(thread);
  PrivateFd::close_unshared();
  if (ending->signal != 0) die_of_signal(ending->signal);
  _exit(status);
}

void run_next_cleanup(Thread& thread) {
  while (!ending->cleanups.empty()) {
    const Address function = ending->cleanups.back();
    ending->cleanups.pop_back();
    const Address sp = align_down(ending->registers.gpr[x86::kRsp] - guest::kRedZone, 16) - 8;
    if (!process().space.allows(Range::sized(function, 1), PROT_EXEC) ||
        !guest::write(sp, kernel().exit_instruction))
      continue;
    tool().on_memory_written(Range::sized(sp, 8));
    thread.gpr(x86::kRsp) = sp;
    thread.calls.push(kernel().exit_instruction, sp);
    thread.regs.rflags &= ~std::uint64_t{x86::kDirection};
    thread.redirect(function);
    return;
  }
  finish(thread);
}

void begin_ending(Thread& thread, int status, int signal) {
  thread_signals().mask = ~kFaultSignals;
  thread_signals().pending_count = 0;
  while (take_sent_fault(kFaultSignals)) {
  }
  thread.signal_pending = thread.trap_flag = false;
  thread.traced_attempts = 0;
  set_host_mask(~kFaultSignals);
  // For good. Of two threads that end the process at once, the second stays parked in here.
  process().world.stop(thread);
  ending = {status, signal, thread.regs, thread.calls.snapshot()};
}

std::string stack_overflow_advice(const Thread& thread, const siginfo_t& info) {
  constexpr std::uint64_t kNear = 64 * kKiB;
  Range stack = thread.calls.home();
  // glibc counts the guard as part of the stack.
  while (stack.size() > kPageSize && !guest::read<char>(stack.start)) stack.start += kPageSize;
  const Address address = address_of(info.si_addr);
  if (info.si_signo != SIGSEGV || address >= stack.start || stack.start - address > 64 * kMiB ||
      address + kNear < thread.sp() || thread.sp() >= stack.start + kNear) {
    return {};
  }
  const bool is_main = stack.end == kernel().main_stack.end;
  return fmt::format(" Stack overflow in thread #{}: its stack has {} bytes.{}", thread.number,
                     with_commas(stack.size()),
                     is_main ? "\n Raise the limit with 'ulimit -s' or --main-stacksize=BYTES." : "");
}

}  // namespace

void note_cleanup_functions(const guest::Module& module, const debuginfo::ElfImage& image) {
  const bool is_static = module.role == guest::Module::Role::kProgram && image.interpreter().empty();
  if (!tool().wants_libraries_freed() ||
      !(is_static || module.soname.starts_with("libc.so") || module.soname.starts_with("libstdc++")))
    return;
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    // Later ones are those of other namespaces.
    if (symbol.name == "__libc_freeres" && libc_cleanup == 0) libc_cleanup = symbol.value + module.bias;
    if (symbol.name == "_ZN9__gnu_cxx9__freeresEv" && cxx_cleanup == 0)
      cxx_cleanup = symbol.value + module.bias;
  });
}

void add_exit_hook(std::function<void(Thread&, int, int)> hook) { exit_hooks.push_back(std::move(hook)); }

bool is_ending() { return ending.has_value() && !shares_parents_memory(); }

long exit_process(Thread& thread, int status) {
  if (shares_parents_memory()) leave_shared_memory(thread, status);
  if (!ending) {
    begin_ending(thread, status, 0);
    const options::Options& options = process().options;
    if (options.run_libc_freeres && libc_cleanup != 0) ending->cleanups.push_back(libc_cleanup);
    if (options.run_cxx_freeres && cxx_cleanup != 0) ending->cleanups.push_back(cxx_cleanup);
    if (has_memory_sharers()) ending->cleanups.clear();  // they still use the libraries
  }
  run_next_cleanup(thread);
  return kRegistersSet;
}

void exit_at_once(Thread& thread, int status) {
  begin_ending(thread, status, 0);
  finish(thread);
}

void end_by_signal(Thread& thread, const siginfo_t& info) {
  if (shares_parents_memory()) {
    process().world.park(thread);
    die_of_signal(info.si_signo);
  }
  if (ending) return run_next_cleanup(thread);
  begin_ending(thread, 0, info.si_signo);
  process().reporter.fatal_signal({tool::Process::identify(thread), info.si_signo, info.si_code,
                                   address_of(info.si_addr), process().stack_of(thread),
                                   stack_overflow_advice(thread, info)});
  write_core_file(thread, info);
  finish(thread);
}

std::optional<long> syscall_while_ending(Thread& thread, const Call& call) {
  if (!is_ending()) return std::nullopt;
  switch (call.number) {
    // libc's clean-up flushes its streams, which _exit must not.
    case SYS_write: return static_cast<long>(call.args[2]);
    case SYS_writev:
    case SYS_lseek: return -ESPIPE;
    case SYS_futex:
      if ((call.args[1] & FUTEX_CMD_MASK) == FUTEX_WAKE) return 0;
      [[fallthrough]];
    case SYS_sched_yield:  // it waits for a thread that will not run again
      run_next_cleanup(thread);
      return kRegistersSet;
    default: return std::nullopt;
  }
}

}  // namespace mylna::os
