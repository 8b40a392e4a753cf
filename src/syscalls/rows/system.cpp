// The machine as a whole, and the numbers that Linux no longer or never implemented.

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <linux/kexec.h>
#include <linux/reboot.h>

#include "syscalls/table.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

enum SyslogAction : std::uint8_t {
  kReadLog = 2,
  kReadWholeLog = 3,
  kReadAndClearLog = 4,
  kSetConsoleLevel = 8
};

constexpr Variant kSyslogVariants[] = {
    {kReadLog, {received("bufp", bytes("len")), i32("len")}},
    {kReadWholeLog, {received("bufp", bytes("len")), i32("len")}},
    {kReadAndClearLog, {received("bufp", bytes("len")), i32("len")}},
    {kSetConsoleLevel, {unused(), i32("len")}},
};
constexpr SubTable kSyslogActions = {"type", kSyslogVariants};

constexpr Row kSystemTable[] = {
    {MYLNA_CALL(uname), {out<utsname>("buf")}},
    {MYLNA_CALL(sysinfo), {out<struct sysinfo>("info")}},
    {MYLNA_CALL(getrandom), {received("buf", bytes("count")).as("cpu"), i64("count"), i32("flags")}},
    {MYLNA_CALL(syslog), {i32("type")}, nullptr, &kSyslogActions},
    {MYLNA_CALL(sethostname), {in("name", bytes("len")), i32("len")}},
    {MYLNA_CALL(setdomainname), {in("name", bytes("len")), i32("len")}},
    {MYLNA_CALL(acct), {text("filename").or_null()}},
    {MYLNA_CALL(vhangup)},
    {MYLNA_CALL(iopl), {i32("level")}},
    {MYLNA_CALL(ioperm), {i64("from"), i64("num"), i32("turn_on")}},
    {MYLNA_CALL(reboot),
     {i32("magic1"), i32("magic2"), i32("cmd"),
      text("arg").only_if(equals<2, static_cast<int>(LINUX_REBOOT_CMD_RESTART2)>)}},
    {MYLNA_CALL(kexec_load),
     {i64("entry"), i64("nr_segments"), in("segments", array_of<kexec_segment>("nr_segments")),
      i64("flags")}},
    {MYLNA_CALL(kexec_file_load),
     {fd_or_none("kernel_fd"), fd_or_none("initrd_fd"), i64("cmdline_len"),
      in("cmdline", bytes("cmdline_len")), i64("flags")}},
    {MYLNA_CALL(init_module), {in("umod", bytes("len")), i64("len"), text("uargs")}},
    {MYLNA_CALL(finit_module), {fd(), text("params"), i32("flags")}},
    {MYLNA_CALL(delete_module), {text("name_user"), i32("flags")}},
    {MYLNA_CALL(uselib), {text("library")}},
    {MYLNA_CALL(lookup_dcookie), {i64("cookie"), received("buf", bytes("len")), i64("len")}},

    // These fail with ENOSYS, and read nothing.
    {MYLNA_CALL(_sysctl)},
    {MYLNA_CALL(afs_syscall)},
    {MYLNA_CALL(create_module)},
    {MYLNA_CALL(epoll_ctl_old)},
    {MYLNA_CALL(epoll_wait_old)},
    {MYLNA_CALL(get_kernel_syms)},
    {MYLNA_CALL(getpmsg)},
    {MYLNA_CALL(nfsservctl)},
    {MYLNA_CALL(putpmsg)},
    {MYLNA_CALL(query_module)},
    {MYLNA_CALL(security)},
    {MYLNA_CALL(tuxcall)},
    {MYLNA_CALL(vserver)},
};

}  // namespace

constexpr std::span<const Row> kSystemRows = kSystemTable;

}  // namespace mylna::syscalls
