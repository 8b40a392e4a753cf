// Settings of a process or thread. libc's prctl passes five registers, whatever the option needs.

#include <asm/ldt.h>
#include <asm/prctl.h>
#include <sys/prctl.h>

#include <linux/seccomp.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

constexpr Shape kTaskName = {
    [](const Argument& name) { name.reads_string(name.label(), name.value(), kTaskNameSize - 1); }};

constexpr Param kSetting = i32("arg2");
// These options fail unless the arguments that they have no use for are 0.
constexpr Params<4> kAllFour = {kSetting, i32("arg3"), i32("arg4"), i32("arg5")};
constexpr std::uint32_t kSetMdwe = 65;
constexpr std::uint32_t kSetMemoryMerge = 67;
constexpr std::uint32_t kGetAuxv = 0x41555856;

constexpr Variant kMemoryMapVariants[] = {
    {PR_SET_MM_AUXV, {in("arg3", bytes("arg4")), i64("arg4")}},
    {PR_SET_MM_MAP, {in("arg3", bytes("arg4")), i64("arg4")}},
    {PR_SET_MM_MAP_SIZE, {out<unsigned>("arg3")}},
    {PR_SET_MM_EXE_FILE, {fd("arg3")}},
};
constexpr SubTable kMemoryMapSettings = {"arg2", kMemoryMapVariants, {i64("arg3")}};

constexpr Variant kPrctlVariants[] = {
    {PR_SET_NAME, {shaped("name", kTaskName).as("set-name")}},
    {PR_GET_NAME, {out("name", bytes(kTaskNameSize)).as("get-name")}},
    {PR_GET_PDEATHSIG, {out<int>("signal").as("get-death-signal")}},
    {PR_GET_CHILD_SUBREAPER, {out<int>("arg2")}},
    {PR_GET_TSC, {out<int>("arg2")}},
    {PR_GET_TID_ADDRESS, {out<Address>("arg2")}},
    {kGetAuxv, {received("arg2", bytes("arg3")), i64("arg3")}},
    {PR_SET_SECCOMP,
     {i32("mode"), shaped("filter", kFilterProgram)
                       .as("PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter")
                       .or_null()
                       .only_if(equals<1, SECCOMP_MODE_FILTER>)}},
    {PR_SET_VMA, {kSetting, i64("arg3"), i64("arg4"), text("arg5").or_null()}},
    {PR_SET_MM, {kSetting}, nullptr, &kMemoryMapSettings},
    {PR_SCHED_CORE,
     {kSetting, i32("arg3"), i32("arg4"), out<std::uint64_t>("arg5").only_if(equals<1, PR_SCHED_CORE_GET>)}},
    {PR_CAP_AMBIENT, kAllFour},
    {PR_MCE_KILL, kAllFour},
    {PR_SET_SPECULATION_CTRL, kAllFour},
    {PR_SET_SYSCALL_USER_DISPATCH, {kSetting, i64("arg3"), i64("arg4"), i64("arg5")}},
    {PR_GET_SPECULATION_CTRL, kAllFour},
    {PR_SET_PDEATHSIG, {i32("signal")}},
    {PR_SET_DUMPABLE, {i32("dump")}},
    {PR_SET_KEEPCAPS, {i32("keepcaps")}},
    {PR_SET_TIMING, {i32("timing")}},
    {PR_SET_TSC, {kSetting}},
    {PR_SET_SECUREBITS, {kSetting}},
    {PR_SET_TIMERSLACK, {kSetting}},
    {PR_SET_CHILD_SUBREAPER, {kSetting}},
    {PR_SET_NO_NEW_PRIVS, kAllFour},
    {PR_GET_NO_NEW_PRIVS, kAllFour},
    {PR_GET_THP_DISABLE, kAllFour},
    {PR_GET_IO_FLUSHER, kAllFour},
    {PR_MCE_KILL_GET, kAllFour},
    {PR_SET_THP_DISABLE, kAllFour},
    {PR_SET_PTRACER, {i32("ptracer_process_ID")}},
    {PR_SET_IO_FLUSHER, kAllFour},
    {PR_CAPBSET_READ, {i32("capability")}},
    {PR_CAPBSET_DROP, {i32("capability")}},
    {kSetMdwe, kAllFour},
    {kSetMemoryMerge, kAllFour},
};
constexpr SubTable kPrctlOptions = {"option", kPrctlVariants};

constexpr std::uint32_t kShadowStackStatus = 0x5005;

constexpr Variant kArchPrctlVariants[] = {
    {ARCH_SET_FS, {i64("arg2")}},
    {ARCH_SET_GS, {i64("arg2")}},
    {ARCH_GET_FS, {out<Address>("arg2").as("addr")}},
    {ARCH_GET_GS, {out<Address>("arg2").as("addr")}},
    {ARCH_SET_CPUID, {kSetting}},
    {ARCH_GET_XCOMP_SUPP, {out<std::uint64_t>("arg2")}},
    {ARCH_GET_XCOMP_PERM, {out<std::uint64_t>("arg2")}},
    {ARCH_GET_XCOMP_GUEST_PERM, {out<std::uint64_t>("arg2")}},
    {ARCH_REQ_XCOMP_PERM, {kSetting}},
    {kShadowStackStatus, {out<std::uint64_t>("arg2")}},
};
constexpr SubTable kArchPrctlOptions = {"option", kArchPrctlVariants};

// The flags that follow share a word with padding.
constexpr Field kSegmentFields[] = {{"", 0, offsetof(user_desc, limit) + sizeof(user_desc::limit)}};
constexpr Field kSegmentNumber[] = {{"", MYLNA_MEMBER(user_desc, entry_number)}};

// The odd functions write the table, and the even ones read it.
constexpr Variant kLdtVariants[] = {
    {0, {received("ptr", bytes("bytecount")), i64("bytecount")}},
    {1, {partly("ptr", kSegmentFields), i64("bytecount")}},
};
constexpr SubTable kLdtFunctions = {"func", kLdtVariants, {}, 1};

constexpr Row kPrctlTable[] = {
    {MYLNA_CALL(prctl), {i32("option")}, nullptr, &kPrctlOptions},
    {MYLNA_CALL(arch_prctl), {i32("option")}, nullptr, &kArchPrctlOptions},
    {MYLNA_CALL(modify_ldt), {i32("func")}, nullptr, &kLdtFunctions},
    {MYLNA_CALL(set_thread_area), {partly("u_info", kSegmentFields)}},
    {MYLNA_CALL(get_thread_area), {query<user_desc>("u_info", kSegmentNumber)}},
};

}  // namespace

constexpr std::span<const Row> kPrctlRows = kPrctlTable;

}  // namespace mylna::syscalls
