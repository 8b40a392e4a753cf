// The ids of processes, users and groups.

#include <sys/types.h>

#include "syscalls/table.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

constexpr Row kIdentityTable[] = {
    {MYLNA_CALL(getpid)},
    {MYLNA_CALL(getppid)},
    {MYLNA_CALL(gettid)},
    {MYLNA_CALL(getpgrp)},
    {MYLNA_CALL(getpgid), {i32("pid")}},
    {MYLNA_CALL(setpgid), {i32("pid"), i32("pgid")}},
    {MYLNA_CALL(getsid), {i32("pid")}},
    {MYLNA_CALL(setsid)},

    {MYLNA_CALL(getuid)},
    {MYLNA_CALL(geteuid)},
    {MYLNA_CALL(getresuid), {out<uid_t>("ruid"), out<uid_t>("euid"), out<uid_t>("suid")}},
    {MYLNA_CALL(setuid), {i32("uid")}},
    {MYLNA_CALL(setreuid), {i32("ruid"), i32("euid")}},
    {MYLNA_CALL(setresuid), {i32("ruid"), i32("euid"), i32("suid")}},
    {MYLNA_CALL(setfsuid), {i32("uid")}},

    {MYLNA_CALL(getgid)},
    {MYLNA_CALL(getegid)},
    {MYLNA_CALL(getresgid), {out<gid_t>("rgid"), out<gid_t>("egid"), out<gid_t>("sgid")}},
    {MYLNA_CALL(setgid), {i32("gid")}},
    {MYLNA_CALL(setregid), {i32("rgid"), i32("egid")}},
    {MYLNA_CALL(setresgid), {i32("rgid"), i32("egid"), i32("sgid")}},
    {MYLNA_CALL(setfsgid), {i32("gid")}},
    {MYLNA_CALL(getgroups), {i32("size"), received("list", array_of<gid_t>("size"))}},
    {MYLNA_CALL(setgroups), {i32("size"), in("list", array_of<gid_t>("size"))}},
};

}  // namespace

constexpr std::span<const Row> kIdentityRows = kIdentityTable;

}  // namespace mylna::syscalls
