// Debugging, performance counters and BPF.

#include <asm/ldt.h>
#include <asm/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/kcmp.h>
#include <linux/perf_event.h>

#include <csignal>

#include "syscalls/argument.h"
#include "syscalls/shapes/bpf.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

std::optional<iovec> check_register_set(const Argument& set) {
  set.reads(Label(set.label(), " iovec->iov_base"), set.value(), sizeof(Address));
  set.reads(Label(set.label(), " iovec->iov_len"), set.value() + offsetof(iovec, iov_len),
            sizeof(std::size_t));
  return set.load<iovec>(set.value());
}

constexpr Shape kRegisterSetIn = {[](const Argument& set) {
  if (const auto buffer = check_register_set(set))
    set.reads(Label(set.label(), " *(iovec->iov_base)"), address_of(buffer->iov_base), buffer->iov_len);
}};

// The kernel shortens iov_len to what it stored.
constexpr Shape kRegisterSetOut = {[](const Argument& set) {
                                     if (const auto buffer = check_register_set(set))
                                       set.will_write(Label(set.label(), " *(iovec->iov_base)"),
                                                      address_of(buffer->iov_base), buffer->iov_len);
                                   },
                                   [](const Argument& set, std::uint64_t /*result*/) {
                                     if (const auto buffer = set.load<iovec>(set.value()))
                                       set.wrote(address_of(buffer->iov_base), buffer->iov_len);
                                   }};

constexpr Shape kPeekedSignals = {nullptr, [](const Argument& signals, std::uint64_t count) {
                                    signals.wrote(signals.value(), count * sizeof(siginfo_t));
                                  }};

constexpr Shape kPeekedFilter = {nullptr, [](const Argument& filter, std::uint64_t count) {
                                   filter.wrote(filter.value(), count * sizeof(sock_filter));
                                 }};

constexpr bool gets_segment_base(const Call& call) {
  return equals<3, ARCH_GET_FS>(call) || equals<3, ARCH_GET_GS>(call);
}

constexpr Param kTracee = i32("pid");

constexpr Variant kPtraceVariants[] = {
    {PTRACE_TRACEME, {}},
    {PTRACE_PEEKTEXT, {kTracee, i64("addr"), out<long>("data").as("peek")}},
    {PTRACE_PEEKDATA, {kTracee, i64("addr"), out<long>("data").as("peek")}},
    {PTRACE_PEEKUSER, {kTracee, i64("addr"), out<long>("data").as("peek")}},
    {PTRACE_POKETEXT, {kTracee, i64("addr"), i64("data")}},
    {PTRACE_POKEDATA, {kTracee, i64("addr"), i64("data")}},
    {PTRACE_POKEUSER, {kTracee, i64("addr"), i64("data")}},
    {PTRACE_GETREGS, {kTracee, unused(), out<user_regs_struct>("data").as("getregs")}},
    {PTRACE_SETREGS, {kTracee, unused(), in<user_regs_struct>("data").as("setregs")}},
    {PTRACE_GETFPREGS, {kTracee, unused(), out<user_fpregs_struct>("data").as("getfpregs")}},
    {PTRACE_SETFPREGS, {kTracee, unused(), in<user_fpregs_struct>("data").as("setfpregs")}},
    {PTRACE_GETREGSET, {kTracee, i32("addr"), shaped("data", kRegisterSetOut).as("getregset")}},
    {PTRACE_SETREGSET, {kTracee, i32("addr"), shaped("data", kRegisterSetIn).as("setregset")}},
    {PTRACE_GETEVENTMSG, {kTracee, unused(), out<long>("data").as("geteventmsg")}},
    {PTRACE_GETSIGINFO, {kTracee, unused(), out<siginfo_t>("data").as("getsiginfo")}},
    {PTRACE_SETSIGINFO, {kTracee, unused(), in<siginfo_t>("data").as("setsiginfo")}},
    {PTRACE_PEEKSIGINFO, {kTracee, in<__ptrace_peeksiginfo_args>("addr"), shaped("data", kPeekedSignals)}},
    {PTRACE_GETSIGMASK, {kTracee, i64("addr"), out<KernelSigset>("data")}},
    {PTRACE_SETSIGMASK, {kTracee, i64("addr"), in<KernelSigset>("data")}},
    {PTRACE_GET_SYSCALL_INFO, {kTracee, i64("addr"), received("data", bytes("addr"))}},
    {PTRACE_GET_RSEQ_CONFIGURATION, {kTracee, i64("addr"), received("data", bytes("addr"))}},
    {PTRACE_GET_THREAD_AREA, {kTracee, i32("addr"), out<user_desc>("data")}},
    {PTRACE_ARCH_PRCTL, {kTracee, out<Address>("addr").only_if(gets_segment_base), i32("data")}},
    {PTRACE_SECCOMP_GET_FILTER, {kTracee, i64("addr"), shaped("data", kPeekedFilter).or_null()}},
    {PTRACE_SYSEMU, {kTracee, unused(), i32("data")}},
    {PTRACE_CONT, {kTracee, unused(), i32("data")}},
    {PTRACE_SYSCALL, {kTracee, unused(), i32("data")}},
    {PTRACE_SINGLESTEP, {kTracee, unused(), i32("data")}},
    {PTRACE_DETACH, {kTracee, unused(), i32("data")}},
    {PTRACE_SETOPTIONS, {kTracee, unused(), i32("data")}},
    {PTRACE_SEIZE, {kTracee, i64("addr"), i32("data")}},
};
constexpr SubTable kPtraceRequests = {"request", kPtraceVariants, {kTracee}};

constexpr Shape kEventAttributes = {[](const Argument& attributes) {
  const std::uint64_t size =
      attributes.load<std::uint32_t>(attributes.value() + offsetof(perf_event_attr, size)).value_or(0);
  attributes.reads("attr->size", attributes.value() + offsetof(perf_event_attr, size), sizeof(std::uint32_t));
  attributes.reads(attributes.label(), attributes.value(),
                   std::clamp<std::uint64_t>(size, PERF_ATTR_SIZE_VER0, kPageSize));
}};

constexpr bool bpf_opens_fd(const Call& call) {
  switch (static_cast<int>(call.args[0])) {
    case BPF_MAP_CREATE:
    case BPF_PROG_LOAD:
    case BPF_OBJ_GET:
    case BPF_PROG_GET_FD_BY_ID:
    case BPF_MAP_GET_FD_BY_ID:
    case BPF_RAW_TRACEPOINT_OPEN:
    case BPF_BTF_LOAD:
    case BPF_BTF_GET_FD_BY_ID:
    case BPF_LINK_CREATE:
    case BPF_LINK_GET_FD_BY_ID:
    case BPF_ENABLE_STATS:
    case BPF_ITER_CREATE: return true;
    default: return false;
  }
}

constexpr Row kTracingTable[] = {
    {MYLNA_CALL(ptrace), {i32("request")}, nullptr, &kPtraceRequests},
    {MYLNA_CALL(kcmp),
     {i32("pid1"), i32("pid2"), i32("type"), i32("idx1").only_if(equals<2, KCMP_FILE>),
      i32("idx2").only_if(equals<2, KCMP_FILE>)}},
    {MYLNA_CALL(perf_event_open),
     {shaped("attr", kEventAttributes), i32("pid"), i32("cpu"), fd_or_none("group_fd"), i32("flags")},
     kOpensFd},
    {MYLNA_CALL(bpf), {i32("cmd"), shaped("attr", kBpfAttributes, "size"), i32("size")}, bpf_opens_fd},
    {kUretprobe, "uretprobe"},
    {kUprobe, "uprobe"},
};

}  // namespace

constexpr std::span<const Row> kTracingRows = kTracingTable;

}  // namespace mylna::syscalls
