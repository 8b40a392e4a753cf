// Sending, masking and handling signals.

#include <csignal>

#include "syscalls/argument.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

constexpr Field kActionFields[] = {{"act->sa_handler", MYLNA_MEMBER(KernelSigaction, handler)},
                                   {"act->sa_mask", MYLNA_MEMBER(KernelSigaction, mask)},
                                   {"act->sa_flags", MYLNA_MEMBER(KernelSigaction, flags)}};

// The rest is a union that the kernel passes on unread.
constexpr Field kSiginfoFields[] = {{"", MYLNA_MEMBER(siginfo_t, si_code)}};

constexpr Shape kAlternateStack = {[](const Argument& stack) {
  const Address flags = stack.value() + offsetof(stack_t, ss_flags);
  stack.reads("ss->ss_flags", flags, sizeof(int));
  if ((stack.load<int>(flags).value_or(SS_DISABLE) & SS_DISABLE) != 0) return;
  stack.reads("ss->ss_sp", stack.value() + offsetof(stack_t, ss_sp), sizeof(Address));
  stack.reads("ss->ss_size", stack.value() + offsetof(stack_t, ss_size), sizeof(std::size_t));
}};

constexpr Row kSignalTable[] = {
    {MYLNA_CALL(rt_sigaction),
     {i32("signum"), partly("act", kActionFields).or_null(), out<KernelSigaction>("oldact").or_null(),
      i64("sigsetsize")}},
    {MYLNA_CALL(rt_sigprocmask),
     {i32("how").only_if(is_given<1>), in<KernelSigset>("set").or_null(),
      out<KernelSigset>("oldset").or_null(), i64("sigsetsize")}},
    {MYLNA_CALL(rt_sigreturn)},
    {MYLNA_CALL(rt_sigpending), {out("set", bytes("sigsetsize")), i64("sigsetsize")}},
    {MYLNA_CALL(rt_sigsuspend), {in<KernelSigset>("mask"), i64("size")}},
    {MYLNA_CALL(rt_sigtimedwait),
     {in<KernelSigset>("set"), out<siginfo_t>("info").or_null(), in<timespec>("timeout").or_null(),
      i64("sigsetsize")}},
    {MYLNA_CALL(sigaltstack), {shaped("ss", kAlternateStack).or_null(), out<stack_t>("oss").or_null()}},
    {MYLNA_CALL(pause)},
    {MYLNA_CALL(kill), {i32("pid"), i32("signal")}},
    {MYLNA_CALL(tkill), {i32("tid"), i32("sig")}},
    {MYLNA_CALL(tgkill), {i32("tgid"), i32("tid"), i32("sig")}},
    {MYLNA_CALL(rt_sigqueueinfo), {i32("pid"), i32("sig"), partly("uinfo", kSiginfoFields)}},
    {MYLNA_CALL(rt_tgsigqueueinfo), {i32("tgid"), i32("pid"), i32("sig"), partly("uinfo", kSiginfoFields)}},
    {MYLNA_CALL(pidfd_send_signal),
     {fd_or_none("pidfd"), i32("sig"), partly("info", kSiginfoFields).or_null(), i32("flags")}},
    registers_as("sys_signalfd", {MYLNA_CALL(signalfd),
                                  {fd_or_none("fd"), in<KernelSigset>("sigmask"), i64("sigsetsize")},
                                  equals<0, -1>}),
    registers_as("sys_signalfd4", {MYLNA_CALL(signalfd4),
                                   {fd_or_none("fd"), in<KernelSigset>("sigmask").as("signalfd", "sigmask"),
                                    i64("sigsetsize"), i32("flags")},
                                   equals<0, -1>}),
};

}  // namespace

constexpr std::span<const Row> kSignalRows = kSignalTable;

}  // namespace mylna::syscalls
