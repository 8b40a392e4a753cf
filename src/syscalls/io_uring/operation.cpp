#include "syscalls/io_uring/operation.h"

#include <sys/syscall.h>

#include <algorithm>

#include "syscalls/argument.h"
#include "syscalls/interpreter.h"
#include "syscalls/io_uring/abi.h"

namespace mylna::syscalls::io_uring {
namespace {

// Where in an entry a system call's argument lies.
enum Source : std::uint8_t { kZero, kFd, kAddr, kLen, kOff, kFlags, kAddr3, kIndex, kAddrLen };

struct Equivalent {
  std::uint8_t opcode;
  std::string_view name;
  std::uint32_t number;
  std::array<Source, 6> sources;
};

constexpr Equivalent kEquivalents[] = {
    {IORING_OP_READ, "io_uring_enter.read", __NR_read, {kFd, kAddr, kLen}},
    {IORING_OP_READ_FIXED, "io_uring_enter.read", __NR_read, {kFd, kAddr, kLen}},
    {IORING_OP_WRITE, "io_uring_enter.write", __NR_write, {kFd, kAddr, kLen}},
    {IORING_OP_WRITE_FIXED, "io_uring_enter.write", __NR_write, {kFd, kAddr, kLen}},
    {IORING_OP_READV, "io_uring_enter.readv", __NR_readv, {kFd, kAddr, kLen}},
    {kOpReadvFixed, "io_uring_enter.readv", __NR_readv, {kFd, kAddr, kLen}},
    {IORING_OP_WRITEV, "io_uring_enter.writev", __NR_writev, {kFd, kAddr, kLen}},
    {kOpWritevFixed, "io_uring_enter.writev", __NR_writev, {kFd, kAddr, kLen}},
    {IORING_OP_SEND, "io_uring_enter.send", __NR_sendto, {kFd, kAddr, kLen, kFlags, kOff, kAddrLen}},
    {IORING_OP_SEND_ZC, "io_uring_enter.send", __NR_sendto, {kFd, kAddr, kLen, kFlags, kOff, kAddrLen}},
    {IORING_OP_RECV, "io_uring_enter.recv", __NR_recvfrom, {kFd, kAddr, kLen, kFlags}},
    {IORING_OP_SENDMSG, "io_uring_enter.sendmsg", __NR_sendmsg, {kFd, kAddr, kFlags}},
    {IORING_OP_SENDMSG_ZC, "io_uring_enter.sendmsg", __NR_sendmsg, {kFd, kAddr, kFlags}},
    {IORING_OP_RECVMSG, "io_uring_enter.recvmsg", __NR_recvmsg, {kFd, kAddr, kFlags}},
    {IORING_OP_SOCKET, "io_uring_enter.socket", __NR_socket, {kFd, kOff, kLen}},
    {IORING_OP_ACCEPT, "io_uring_enter.accept", __NR_accept4, {kFd, kAddr, kOff, kFlags}},
    {IORING_OP_CONNECT, "io_uring_enter.connect", __NR_connect, {kFd, kAddr, kOff}},
    {kOpBind, "io_uring_enter.bind", __NR_bind, {kFd, kAddr, kOff}},
    {kOpListen, "io_uring_enter.listen", __NR_listen, {kFd, kLen}},
    {IORING_OP_SHUTDOWN, "io_uring_enter.shutdown", __NR_shutdown, {kFd, kLen}},
    {IORING_OP_OPENAT, "io_uring_enter.openat", __NR_openat, {kFd, kAddr, kFlags, kLen}},
    {IORING_OP_OPENAT2, "io_uring_enter.openat2", __NR_openat2, {kFd, kAddr, kOff, kLen}},
    {IORING_OP_CLOSE, "io_uring_enter.close", __NR_close, {kFd}},
    {kOpFixedFdInstall, "io_uring_enter.fixed_fd_install", __NR_dup, {kFd}},
    {kOpPipe, "io_uring_enter.pipe", __NR_pipe2, {kAddr, kFlags}},
    {IORING_OP_FSYNC, "io_uring_enter.fsync", __NR_fsync, {kFd}},
    {kOpFtruncate, "io_uring_enter.ftruncate", __NR_ftruncate, {kFd, kOff}},
    {IORING_OP_STATX, "io_uring_enter.statx", __NR_statx, {kFd, kAddr, kFlags, kLen, kOff}},
    {IORING_OP_RENAMEAT, "io_uring_enter.renameat", __NR_renameat2, {kFd, kAddr, kLen, kOff, kFlags}},
    {IORING_OP_UNLINKAT, "io_uring_enter.unlinkat", __NR_unlinkat, {kFd, kAddr, kFlags}},
    {IORING_OP_MKDIRAT, "io_uring_enter.mkdirat", __NR_mkdirat, {kFd, kAddr, kLen}},
    {IORING_OP_SYMLINKAT, "io_uring_enter.symlinkat", __NR_symlinkat, {kAddr, kFd, kOff}},
    {IORING_OP_LINKAT, "io_uring_enter.linkat", __NR_linkat, {kFd, kAddr, kLen, kOff, kFlags}},
    {IORING_OP_SETXATTR, "io_uring_enter.setxattr", __NR_setxattr, {kAddr3, kAddr, kOff, kLen, kFlags}},
    {IORING_OP_FSETXATTR, "io_uring_enter.fsetxattr", __NR_fsetxattr, {kFd, kAddr, kOff, kLen, kFlags}},
    {IORING_OP_GETXATTR, "io_uring_enter.getxattr", __NR_getxattr, {kAddr3, kAddr, kOff, kLen}},
    {IORING_OP_FGETXATTR, "io_uring_enter.fgetxattr", __NR_fgetxattr, {kFd, kAddr, kOff, kLen}},
    {IORING_OP_EPOLL_CTL, "io_uring_enter.epoll_ctl", __NR_epoll_ctl, {kFd, kLen, kOff, kAddr}},
    {kOpEpollWait, "io_uring_enter.epoll_wait", __NR_epoll_wait, {kFd, kAddr, kLen}},
    {kOpWaitid, "io_uring_enter.waitid", __NR_waitid, {kLen, kFd, kOff, kIndex}},
    {IORING_OP_TIMEOUT, "io_uring_enter.timeout", __NR_nanosleep, {kAddr}},
    {IORING_OP_LINK_TIMEOUT, "io_uring_enter.link_timeout", __NR_nanosleep, {kAddr}},
};

std::uint64_t field_of(const io_uring_sqe& entry, Source source) {
  switch (source) {
    case kFd: return entry.fd;
    case kAddr: return entry.addr;
    case kLen: return entry.len;
    case kOff: return entry.off;
    case kFlags: return entry.rw_flags;
    case kAddr3: return entry.addr3;
    case kIndex: return entry.file_index;
    case kAddrLen: return entry.addr_len;
    default: return 0;
  }
}

// Passes on some of an equivalent call's effects, under the operation's name.
class Relay final : public Observer {
 public:
  struct Filter {
    bool checks = false;
    bool writes = false;
    bool changed_fds = false;
  };

  Relay(Observer& target, std::string_view name, Filter filter)
      : target_(target), name_(name), filter_(filter) {}

  std::vector<Range> take_outputs() { return std::move(outputs_); }

  bool copy_in(void* destination, Address source, std::size_t size) override {
    return target_.copy_in(destination, source, size);
  }
  std::optional<std::size_t> string_length(Address string) override { return target_.string_length(string); }
  void reads_argument(std::string_view /*call*/, std::string_view /*param*/, int /*index*/,
                      int /*bytes*/) override {}
  void reads(std::string_view /*call*/, std::string_view param, Range range) override {
    if (filter_.checks) target_.reads(name_, param, range);
  }
  void reads_string(std::string_view /*call*/, std::string_view param, Address string) override {
    if (filter_.checks) target_.reads_string(name_, param, string);
  }
  void will_write(std::string_view /*call*/, std::string_view param, Range range) override {
    outputs_.push_back(range);
    if (filter_.checks) target_.will_write(name_, param, range);
  }
  void wrote(Range range) override {
    if (filter_.writes) target_.wrote(range);
  }
  void opened_fd(int fd) override {
    if (filter_.changed_fds) target_.opened_fd(fd);
  }
  void closed_fd(int fd) override {
    if (filter_.changed_fds) target_.closed_fd(fd);
  }

 private:
  Observer& target_;
  std::string_view name_;
  Filter filter_;
  std::vector<Range> outputs_;
};

}  // namespace

Operation::Operation(const io_uring_sqe& entry, bool check, Observer& observer)
    : flags_(entry.flags), buffer_group_(entry.buf_group), uses_slots_(entry.file_index != 0) {
  if (entry.opcode == IORING_OP_PROVIDE_BUFFERS) {
    // The kernel may fill these buffers at any time from now on.
    const Range pool = saturated_range(entry.addr, saturated_product(entry.len, std::max(entry.fd, 0)));
    if (pool.empty()) return;
    if (check) observer.will_write("io_uring_enter.provide_buffers", "addr", pool);
    observer.wrote(pool);
    return;
  }
  // The buffer is named by the completion.
  if ((entry.flags & IOSQE_BUFFER_SELECT) != 0) return;
  const auto* equivalent = std::find_if(std::begin(kEquivalents), std::end(kEquivalents),
                                        [&](const Equivalent& row) { return row.opcode == entry.opcode; });
  if (equivalent == std::end(kEquivalents)) return;

  Call call = {equivalent->number};
  for (std::size_t i = 0; i < call.args.size(); ++i) call.args[i] = field_of(entry, equivalent->sources[i]);
  Relay relay(observer, equivalent->name, {.checks = check});
  report_inputs(call, saved_, relay);
  outputs_ = relay.take_outputs();
  call_ = call;
}

void Operation::settle(Observer& observer) {
  for (const Range output : outputs_) observer.wrote(output);
  outputs_.clear();
  settled_ = true;
}

void Operation::complete(std::int32_t result, Observer& observer) {
  if (!call_ || result < 0) return;
  Relay relay(observer, {}, {.writes = !settled_, .changed_fds = !uses_slots_});
  report_outputs(*call_, result, saved_, relay);
  outputs_.clear();
}

}  // namespace mylna::syscalls::io_uring
