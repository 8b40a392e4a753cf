#include "os/confinement/seccomp.h"

#include <fmt/core.h>
#include <link.h>
#include <linux/audit.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <charconv>

#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "os/signals/signals.h"
#include "os/tasks/task.h"
#include "os/tasks/termination.h"

extern "C" void mylna_syscall_done();

namespace mylna::os {
namespace {

constexpr int kSentBySeccomp = 1;  // SYS_SECCOMP
constexpr std::size_t kDigitsPerInstruction = 16;

// The last that SECCOMP_FILTER_FLAG_TSYNC gave to all threads. A thread's own is older or newer than this,
// and never on another branch.
std::atomic<const SeccompChain*> synchronised_chain;

std::size_t depth_of(const SeccompChain* chain) { return chain != nullptr ? chain->depth : 0; }

const SeccompChain* present_chain() {
  const SeccompChain* all = synchronised_chain;
  if (depth_of(all) > depth_of(seccomp_chain)) seccomp_chain = all;
  return seccomp_chain;
}

void add_to_chain(SeccompFilter filter) {
  const SeccompChain* older = present_chain();
  seccomp_chain = new SeccompChain{older, std::move(filter), depth_of(older) + 1};
}

// Where the runtime makes calls of its own: all its code, but for the place that passes the guest's on.
std::vector<Range> runtime_call_sites() {
  std::vector<Range> sites;
  const auto add_object = [](dl_phdr_info* object, std::size_t, void* list) {
    const auto passed_on = reinterpret_cast<Address>(mylna_syscall_done);
    auto& ranges = *static_cast<std::vector<Range>*>(list);
    for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const Range code = Range::sized(object->dlpi_addr + segment.p_vaddr, segment.p_memsz);
      if (segment.p_type != PT_LOAD) continue;
      // Before glibc 2.34 these are in two libraries.
      if (code.contains(reinterpret_cast<Address>(&::getpid)) ||
          code.contains(reinterpret_cast<Address>(&::pthread_create)))
        ranges.push_back(code);
      if (code.contains(passed_on))
        ranges.insert(ranges.end(), {{code.start, passed_on}, {passed_on + 1, code.end}});
    }
    return 0;
  };
  dl_iterate_phdr(add_object, &sites);
  return sites;
}

long install_filter(Thread& thread, Call call) {
  const auto given = guest::read<sock_fprog>(call.args[2]);
  SeccompFilter filter(given && given->len <= BPF_MAXINSNS ? given->len : 0);
  // The kernel knows which error that is.
  if (filter.empty() ||
      !guest::copy_in(filter.data(), address_of(given->filter), filter.size() * sizeof(sock_filter)))
    return blocking_syscall(thread, call);

  const std::uint64_t flags = call.number == SYS_seccomp ? call.args[1] : 0;
  SeccompFilter part = part_for_kernel(filter, runtime_call_sites());
  const sock_fprog program{static_cast<unsigned short>(part.size()), part.data()};
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const long result = raw_syscall(static_cast<long>(call.number), call.args[0], call.args[1], &program);
  // Otherwise a positive result is the thread that could not be synchronised.
  if (result < 0 || (result > 0 && (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER) == 0)) return result;
  add_to_chain(std::move(filter));
  if ((flags & SECCOMP_FILTER_FLAG_TSYNC) != 0 && !shares_parents_memory())
    synchronised_chain = seccomp_chain;
  return result;
}

bool is_last_thread() { return shares_parents_memory() || process().world.thread_count() == 1; }

long refuse_call(Thread& thread, const Call& call, std::uint32_t result) {
  constexpr long kLargestErrno = 4095;
  const std::uint32_t action = result & SECCOMP_RET_ACTION_FULL;
  if (action == SECCOMP_RET_ERRNO) return -std::min<long>(result & SECCOMP_RET_DATA, kLargestErrno);
  if (action == SECCOMP_RET_KILL_THREAD && !is_last_thread()) return exit_thread(thread, 0);
  ReceivedSignal signal{};
  siginfo_t& info = signal.info;
  info.si_signo = SIGSYS;
  info.si_code = kSentBySeccomp;
  info.si_errno = static_cast<int>(result & SECCOMP_RET_DATA);
  info.si_call_addr = pointer_to(thread.regs.rip);
  info.si_syscall = static_cast<int>(call.number);
  info.si_arch = AUDIT_ARCH_X86_64;
  finish_syscall(thread, static_cast<long>(call.number));
  action == SECCOMP_RET_TRAP ? deliver_fault(thread, signal) : end_by_signal(thread, info);
  return kRegistersSet;
}

std::optional<long> apply_strict_mode(Thread& thread, const Call& call) {
  for (const unsigned allowed : {SYS_read, SYS_write, SYS_exit, SYS_rt_sigreturn}) {
    if (call.number == allowed) return std::nullopt;
  }
  if (!is_last_thread()) return exit_thread(thread, 0);
  end_by_signal(thread, {.si_signo = SIGKILL});
  return kRegistersSet;
}

}  // namespace

std::optional<long> apply_seccomp(Thread& thread, const Call& call) {
  const SeccompChain* chain = present_chain();
  // Natively, neither the vDSO nor our clean-up of the libraries would make a call.
  if (chain == nullptr || kernel().vdso.contains(thread.regs.rip) || is_ending()) return std::nullopt;
  if (chain->filter.empty()) return apply_strict_mode(thread, call);
  seccomp_data data{static_cast<int>(call.number), AUDIT_ARCH_X86_64, thread.regs.rip};
  std::copy(call.args.begin(), call.args.end(), std::begin(data.args));
  std::uint32_t result = SECCOMP_RET_ALLOW;
  for (; chain != nullptr; chain = chain->older) {
    if (const std::uint32_t its = run_filter(chain->filter, data); is_stricter(its, result)) result = its;
  }
  switch (result & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
    case SECCOMP_RET_TRACE:
    case SECCOMP_RET_USER_NOTIF: return std::nullopt;
    default: return refuse_call(thread, call, result);
  }
}

std::optional<long> enter_seccomp(Thread& thread, const Call& call) {
  const auto first = static_cast<unsigned>(call.args[0]);
  const bool by_prctl = call.number == SYS_prctl && first == PR_SET_SECCOMP;
  const bool by_seccomp = call.number == SYS_seccomp;
  if ((by_prctl && call.args[1] == SECCOMP_MODE_FILTER) || (by_seccomp && first == SECCOMP_SET_MODE_FILTER))
    return install_filter(thread, call);
  if (!(by_prctl && call.args[1] == SECCOMP_MODE_STRICT) && !(by_seccomp && first == SECCOMP_SET_MODE_STRICT))
    return std::nullopt;
  if (by_seccomp && (call.args[1] != 0 || call.args[2] != 0)) return -EINVAL;
  if (raw_syscall(SYS_prctl, PR_GET_SECCOMP) != 0) return -EINVAL;
  add_to_chain({});
  return 0;
}

std::vector<SeccompFilter> refusing_filters() {
  std::vector<SeccompFilter> filters;
  for (const SeccompChain* chain = present_chain(); chain != nullptr; chain = chain->older)
    filters.insert(filters.begin(), refusing_part(chain->filter));
  return filters;
}

long enforce_filters(const std::vector<SeccompFilter>& filters) {
  for (const SeccompFilter& filter : filters) {
    const sock_fprog program{static_cast<unsigned short>(filter.size()),
                             const_cast<sock_filter*>(filter.data())};
    const auto install = [&] {
      return raw_syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
    };
    long result = install();
    // The guest had CAP_SYS_ADMIN at the time.
    if (result == -EACCES && raw_syscall(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1) == 0) result = install();
    if (result != 0) return result;
  }
  return 0;
}

std::vector<std::string> encoded_filters() {
  std::vector<std::string> texts;
  for (const SeccompChain* chain = present_chain(); chain != nullptr; chain = chain->older) {
    std::string& text = *texts.emplace(texts.begin());
    for (const sock_filter& instruction : chain->filter)
      text += fmt::format("{:0{}x}", std::bit_cast<std::uint64_t>(instruction), kDigitsPerInstruction);
  }
  return texts;
}

void inherit_filter(std::string_view encoded) {
  SeccompFilter filter;
  for (; encoded.size() >= kDigitsPerInstruction; encoded.remove_prefix(kDigitsPerInstruction)) {
    std::uint64_t bits = 0;
    std::from_chars(encoded.data(), encoded.data() + kDigitsPerInstruction, bits, 16);
    filter.push_back(std::bit_cast<sock_filter>(bits));
  }
  add_to_chain(std::move(filter));
}

}  // namespace mylna::os
