// Reading, writing and managing open files.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

constexpr Field kLockFields[] = {{"lock->l_type", MYLNA_MEMBER(struct flock, l_type)},
                                 {"lock->l_whence", MYLNA_MEMBER(struct flock, l_whence)},
                                 {"lock->l_start", MYLNA_MEMBER(struct flock, l_start)},
                                 {"lock->l_len", MYLNA_MEMBER(struct flock, l_len)}};
// A lock on an open file description must have l_pid 0.
constexpr Field kOpenFileLockFields[] = {kLockFields[0],
                                         kLockFields[1],
                                         kLockFields[2],
                                         kLockFields[3],
                                         {"lock->l_pid", MYLNA_MEMBER(struct flock, l_pid)}};

constexpr std::uint32_t kGetOwnerUids = 17;
constexpr std::uint32_t kDupfdQuery = 1027;

constexpr Variant kFcntlVariants[] = {
    {F_DUPFD, {i32("arg")}, kOpensFd},
    {F_DUPFD_CLOEXEC, {i32("arg")}, kOpensFd},
    {F_SETFD, {i32("arg")}},
    {F_SETFL, {i32("arg")}},
    {F_SETOWN, {i32("arg")}},
    {F_SETSIG, {i32("arg")}},
    {F_SETLEASE, {i32("arg")}},
    {F_NOTIFY, {i32("arg")}},
    {F_SETPIPE_SZ, {i32("arg")}},
    {F_ADD_SEALS, {i32("arg")}},
    {kDupfdQuery, {fd("arg")}},
    {F_GETLK, {query<struct flock>("lock", kLockFields).as("lock->l_pid")}},
    {F_SETLK, {partly("lock", kLockFields)}},
    {F_SETLKW, {partly("lock", kLockFields)}},
    {F_OFD_GETLK, {query<struct flock>("lock", kOpenFileLockFields).as("lock->l_pid")}},
    {F_OFD_SETLK, {partly("lock", kOpenFileLockFields)}},
    {F_OFD_SETLKW, {partly("lock", kOpenFileLockFields)}},
    {F_GETOWN_EX, {out<f_owner_ex>("arg").as("F_GETOWN_EX")}},
    {F_SETOWN_EX, {in<f_owner_ex>("arg").as("F_SETOWN_EX")}},
    {kGetOwnerUids, {out<IntPair>("arg")}},
    {F_GET_RW_HINT, {out<std::uint64_t>("arg")}},
    {F_SET_RW_HINT, {in<std::uint64_t>("arg")}},
    {F_GET_FILE_RW_HINT, {out<std::uint64_t>("arg")}},
    {F_SET_FILE_RW_HINT, {in<std::uint64_t>("arg")}},
};
constexpr SubTable kFcntlCommands = {"cmd", kFcntlVariants};

// vmsplice writes to memory if it is given a pipe's reading end.
Direction vmsplice_direction(const Argument& array) {
  const int flags = fcntl(static_cast<int>(array.sibling("fd")), F_GETFL);
  return flags >= 0 && (flags & O_ACCMODE) == O_RDONLY ? Direction::kFromKernel : Direction::kToKernel;
}

constexpr Shape kSplicedIovecs = {
    [](const Argument& array) {
      check_iovecs(array, {"iov", "iov[...]"}, array.value(), array.count(), vmsplice_direction(array));
    },
    [](const Argument& array, std::uint64_t total) {
      if (vmsplice_direction(array) == Direction::kFromKernel)
        mark_iovecs(array, array.value(), array.count(), total);
    }};

constexpr Param kReadVector = shaped("vector", kIovecsOut, "count").as("vector[]");
constexpr Param kWriteVector = shaped("vector", kIovecsIn, "count").as("vector[]");

constexpr Row kDescriptorTable[] = {
    {MYLNA_CALL(read), {fd(), received("buf", bytes("count")), i64("count")}},
    {MYLNA_CALL(write), {fd(), in("buf", bytes("count")), i64("count")}},
    {MYLNA_CALL(pread64), {fd(), received("buf", bytes("count")), i64("count"), i64("offset")}},
    {MYLNA_CALL(pwrite64), {fd(), in("buf", bytes("count")), i64("count"), i64("offset")}},
    {MYLNA_CALL(readv), {fd(), kReadVector, i32("count")}},
    {MYLNA_CALL(writev), {fd(), kWriteVector, i32("count")}},
    {MYLNA_CALL(preadv), {fd(), kReadVector, i32("count"), i64("offset")}},
    {MYLNA_CALL(pwritev), {fd(), kWriteVector, i32("count"), i64("offset")}},
    {MYLNA_CALL(preadv2), {fd(), kReadVector, i32("count"), i64("offset"), unused(), i32("flags")}},
    {MYLNA_CALL(pwritev2), {fd(), kWriteVector, i32("count"), i64("offset"), unused(), i32("flags")}},
    {MYLNA_CALL(lseek), {fd(), i64("offset"), i32("whence")}},
    {MYLNA_CALL(getdents), {fd(), received("dirp", bytes("count")), i32("count")}},
    {MYLNA_CALL(getdents64), {fd(), received("dirp", bytes("count")), i32("count")}},

    {MYLNA_CALL(close), {closed_fd("fd")}},
    {MYLNA_CALL(close_range), {i32("first"), i32("last"), i32("flags")}},
    {MYLNA_CALL(dup), {fd("oldfd")}, kOpensFd},
    {MYLNA_CALL(dup2), {fd("oldfd"), i32("newfd")}, kOpensFd},
    {MYLNA_CALL(dup3), {fd("oldfd"), i32("newfd"), i32("flags")}, kOpensFd},
    {MYLNA_CALL(pipe), {shaped("filedes", kFdPair)}},
    registers_as("pipe", {MYLNA_CALL(pipe2), {shaped("filedes", kFdPair), i32("flags")}}),
    {MYLNA_CALL(fcntl), {fd(), i32("cmd")}, nullptr, &kFcntlCommands},
    {MYLNA_CALL(flock), {fd(), i32("operation")}},

    {MYLNA_CALL(fstat), {fd(), out<struct stat>("buf")}},
    {MYLNA_CALL(fstatfs), {fd(), out<struct statfs>("buf")}},
    {MYLNA_CALL(fchmod), {fd("fildes"), i32("mode")}},
    {MYLNA_CALL(fchown), {fd(), i32("owner"), i32("group")}},
    {MYLNA_CALL(fchdir), {fd()}},
    {MYLNA_CALL(ftruncate), {fd(), i64("length")}},
    {MYLNA_CALL(fallocate), {fd(), i32("mode"), i64("offset"), i64("len")}},
    {MYLNA_CALL(fadvise64), {fd(), i64("offset"), i64("len"), i32("advice")}},
    {MYLNA_CALL(readahead), {fd(), i64("offset"), i64("count")}},
    {kCachestat,
     "cachestat",
     {fd(), in("cstat_range", bytes(kCachestatRangeSize)), out("cstat", bytes(kCachestatSize)),
      i32("flags")}},
    {MYLNA_CALL(sync)},
    {MYLNA_CALL(syncfs), {fd()}},
    {MYLNA_CALL(fsync), {fd()}},
    {MYLNA_CALL(fdatasync), {fd()}},
    {MYLNA_CALL(sync_file_range), {fd(), i64("offset"), i64("nbytes"), i32("flags")}},

    {MYLNA_CALL(sendfile), {fd("out_fd"), fd("in_fd"), in_out<off_t>("offset").or_null(), i64("count")}},
    {MYLNA_CALL(splice),
     {fd("fd_in"), in_out<off_t>("off_in").or_null(), fd("fd_out"), in_out<off_t>("off_out").or_null(),
      i64("len"), i32("flags")}},
    {MYLNA_CALL(copy_file_range),
     {fd("fd_in"), in_out<off_t>("off_in").or_null(), fd("fd_out"), in_out<off_t>("off_out").or_null(),
      i64("len"), i32("flags")}},
    {MYLNA_CALL(tee), {fd("fd_in"), fd("fd_out"), i64("len"), i32("flags")}},
    registers_as("splice", {MYLNA_CALL(vmsplice),
                            {fd(), shaped("iov", kSplicedIovecs, "nr_segs"), i64("nr_segs"), i32("flags")}}),
};

}  // namespace

constexpr std::span<const Row> kDescriptorRows = kDescriptorTable;

}  // namespace mylna::syscalls
