// Calls that name a file.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/time.h>
#include <utime.h>

#include <cerrno>

#include "syscalls/argument.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

template <int Flags>
constexpr bool creates_file(const Call& call) {
  return (call.args[Flags] & O_CREAT) != 0 || (call.args[Flags] & O_TMPFILE) == O_TMPFILE;
}

// The seconds are ignored beside UTIME_NOW and UTIME_OMIT.
constexpr Shape kFileTimes = {[](const Argument& times) {
  constexpr std::string_view kLabels[2][2] = {{"times[0].tv_sec", "times[0].tv_nsec"},
                                              {"times[1].tv_sec", "times[1].tv_nsec"}};
  Address time = times.value();
  for (const auto& [seconds_label, nanoseconds_label] : kLabels) {
    times.reads(nanoseconds_label, time + offsetof(timespec, tv_nsec), sizeof(long));
    const long nanoseconds = times.load<long>(time + offsetof(timespec, tv_nsec)).value_or(UTIME_OMIT);
    if (nanoseconds != UTIME_NOW && nanoseconds != UTIME_OMIT)
      times.reads(seconds_label, time, sizeof(time_t));
    time += sizeof(timespec);
  }
}};

constexpr Field kTwoTimes[] = {{"tvp[0]", 0, sizeof(timeval)}, {"tvp[1]", sizeof(timeval), sizeof(timeval)}};

std::uint64_t file_handle_size(const Argument& handle) {
  return sizeof(file_handle) +
         std::min<unsigned>(handle.load<unsigned>(handle.value()).value_or(0), MAX_HANDLE_SZ);
}

constexpr Shape kFileHandleIn = {
    [](const Argument& handle) { handle.reads(handle.label(), handle.value(), file_handle_size(handle)); }};

// Callers ask for the size of a handle, or only for the mount, by giving too little room.
constexpr Shape kFileHandleOut = {
    [](const Argument& handle) {
      handle.reads(handle.label(), handle.value(), sizeof(file_handle::handle_bytes));
      handle.will_write(handle.label(), handle.value(), file_handle_size(handle));
    },
    [](const Argument& handle, std::uint64_t /*result*/) {
      handle.wrote(handle.value(), file_handle_size(handle));
    },
    [](const Argument& handle, int error) {
      if (error == EOVERFLOW) handle.wrote(handle.value(), sizeof(file_handle));
    }};

std::uint64_t mount_id_size(const Argument& id) {
  constexpr std::uint64_t kUniqueMountId = 1;
  return (id.sibling("flag") & kUniqueMountId) != 0 ? sizeof(std::uint64_t) : sizeof(int);
}

constexpr Shape kMountId = {
    [](const Argument& id) { id.will_write(id.label(), id.value(), mount_id_size(id)); },
    [](const Argument& id, std::uint64_t /*result*/) { id.wrote(id.value(), mount_id_size(id)); },
    [](const Argument& id, int error) {
      if (error == EOVERFLOW) id.wrote(id.value(), mount_id_size(id));
    }};

constexpr bool statx_is_no_probe(const Call& call) { return call.args[1] != 0 || call.args[4] != 0; }

constexpr Row kPathTable[] = {
    {MYLNA_CALL(open), {text("filename"), i32("flags"), i32("mode").only_if(creates_file<1>)}, kOpensFd},
    {MYLNA_CALL(openat),
     {directory("dirfd"), text("pathname"), i32("flags"), i32("mode").only_if(creates_file<2>)},
     kOpensFd},
    {MYLNA_CALL(openat2),
     {directory("dirfd"), text("pathname"), in("how", bytes("size")), i64("size")},
     kOpensFd},
    {MYLNA_CALL(creat), {text("pathname"), i32("mode")}, kOpensFd},
    {MYLNA_CALL(name_to_handle_at),
     {directory(), text("name"), shaped("handle", kFileHandleOut), shaped("mnt_id", kMountId), i32("flag")}},
    {MYLNA_CALL(open_by_handle_at),
     {directory("mountdirfd"), shaped("handle", kFileHandleIn), i32("flags")},
     kOpensFd},

    {MYLNA_CALL(stat), {text("file_name"), out<struct stat>("buf")}},
    {MYLNA_CALL(lstat), {text("file_name"), out<struct stat>("buf")}},
    registers_as("fstatat", memory_as("fstatat", {MYLNA_CALL(newfstatat),
                                                  {directory(), text("file_name").or_null(),
                                                   out<struct stat>("buf"), i32("flag")}})),
    // Rust's standard library probes for statx with two null pointers.
    {MYLNA_CALL(statx),
     {directory("dirfd"), text("filename").or_null(), i32("flags"), i32("mask"),
      out<struct statx>("buf").only_if(statx_is_no_probe)}},
    {MYLNA_CALL(statfs), {text("path"), out<struct statfs>("buf")}},
    {MYLNA_CALL(access), {text("pathname"), i32("mode")}},
    {MYLNA_CALL(faccessat), {directory(), text("pathname"), i32("mode")}},
    {MYLNA_CALL(faccessat2), {directory(), text("pathname"), i32("mode"), i32("flags")}},
    {MYLNA_CALL(readlink), {text("path"), received("buf", bytes("bufsiz")), i32("bufsiz")}},
    {MYLNA_CALL(readlinkat), {directory(), text("path"), received("buf", bytes("bufsiz")), i32("bufsiz")}},

    {MYLNA_CALL(getcwd), {received("buf", bytes("size")), i64("size")}},
    {MYLNA_CALL(chdir), {text("path")}},
    {MYLNA_CALL(chroot), {text("path")}},
    {MYLNA_CALL(umask), {i32("mask")}},

    {MYLNA_CALL(mkdir), {text("pathname"), i32("mode")}},
    {MYLNA_CALL(mkdirat), {directory(), text("pathname"), i32("mode")}},
    {MYLNA_CALL(mknod), {text("pathname"), i32("mode"), i32("dev")}},
    {MYLNA_CALL(mknodat), {directory(), text("pathname"), i32("mode"), i32("dev")}},
    {MYLNA_CALL(rmdir), {text("pathname")}},
    {MYLNA_CALL(unlink), {text("pathname")}},
    {MYLNA_CALL(unlinkat), {directory(), text("pathname"), i32("flags")}},
    {MYLNA_CALL(rename), {text("oldpath"), text("newpath")}},
    {MYLNA_CALL(renameat), {directory("olddfd"), text("oldpath"), directory("newdfd"), text("newpath")}},
    {MYLNA_CALL(renameat2),
     {directory("olddfd"), text("oldpath"), directory("newdfd"), text("newpath"), i32("flags")}},
    {MYLNA_CALL(link), {text("oldpath"), text("newpath")}},
    {MYLNA_CALL(linkat),
     {directory("olddfd"), text("oldpath"), directory("newdfd"), text("newpath"), i32("flags")}},
    {MYLNA_CALL(symlink), {text("oldpath"), text("newpath")}},
    {MYLNA_CALL(symlinkat), {text("oldpath"), directory("newdfd"), text("newpath")}},

    {MYLNA_CALL(truncate), {text("path"), i64("length")}},
    {MYLNA_CALL(chmod), {text("path"), i32("mode")}},
    {MYLNA_CALL(fchmodat), {directory(), text("path"), i32("mode")}},
    {kFchmodat2, "fchmodat2", {directory(), text("path").as("pathname"), i32("mode"), i32("flags")}},
    {MYLNA_CALL(chown), {text("path"), i32("owner"), i32("group")}},
    {MYLNA_CALL(lchown), {text("path"), i32("owner"), i32("group")}},
    {MYLNA_CALL(fchownat), {directory(), text("path"), i32("owner"), i32("group"), i32("flags")}},
    {MYLNA_CALL(utime), {text("filename"), in<utimbuf>("buf").or_null()}},
    {MYLNA_CALL(utimes), {text("filename"), partly("tvp", kTwoTimes).or_null()}},
    {MYLNA_CALL(futimesat), {directory(), text("filename").or_null(), in<timeval[2]>("tvp").or_null()}},
    {MYLNA_CALL(utimensat),
     {directory(), text("filename").or_null(), shaped("utimes", kFileTimes).or_null(), i32("flags")}},
};

}  // namespace

constexpr std::span<const Row> kPathRows = kPathTable;

}  // namespace mylna::syscalls
