#include "syscalls/io_uring/operation.h"

#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <utility>

#include "syscalls/argument.h"
#include "syscalls/interpreter.h"
#include "syscalls/io_uring/abi.h"

namespace mylna::syscalls::io_uring {
namespace {

// Where in an entry a system call's argument lies.
enum Source : std::uint8_t { kZero, kFd, kAddr, kLen, kOff, kFlags, kAddr3, kIndex, kAddrLen, kWordSize };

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
    {kOpFutexWait, "io_uring_enter.futex_wait", __NR_write, {kZero, kAddr, kWordSize}},
    {IORING_OP_TIMEOUT, "io_uring_enter.timeout", __NR_nanosleep, {kAddr}},
    {IORING_OP_LINK_TIMEOUT, "io_uring_enter.link_timeout", __NR_nanosleep, {kAddr}},
};

// These have their command in place of the opcode. An option's length is in the entry and the result, as a
// read's.
constexpr Equivalent kSocketCommands[] = {
    {kGetOption, "io_uring_enter.getsockopt", __NR_read, {kFd, kAddr3, kIndex}},
    {kSetOption, "io_uring_enter.setsockopt", __NR_write, {kFd, kAddr3, kIndex}},
    {kGetName, "io_uring_enter.getsockname", __NR_getsockname, {kFd, kAddr, kAddr3}},
};

const Equivalent* find_in(std::span<const Equivalent> rows, std::uint32_t opcode) {
  const auto found = std::ranges::find(rows, opcode, &Equivalent::opcode);
  return found == rows.end() ? nullptr : &*found;
}

bool is_socket(const io_uring_sqe& entry) {
  int type = 0;
  socklen_t size = sizeof type;
  return (entry.flags & IOSQE_FIXED_FILE) == 0 &&
         getsockopt(entry.fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0;
}

const Equivalent* equivalent_of(const io_uring_sqe& entry, bool has_wide_entries) {
  switch (entry.opcode) {
    // The drivers that also number their commands from 1 all need wide entries.
    case IORING_OP_URING_CMD:
      return !has_wide_entries || is_socket(entry) ? find_in(kSocketCommands, entry.cmd_op) : nullptr;
    case IORING_OP_SEND:
    case IORING_OP_SEND_ZC:
      if ((entry.ioprio & kSendVectorized) != 0) return find_in(kEquivalents, IORING_OP_WRITEV);
      break;
    case IORING_OP_TIMEOUT:
    case IORING_OP_LINK_TIMEOUT:
      if ((entry.timeout_flags & kTimeoutImmediate) != 0) return nullptr;
      break;
    default: break;
  }
  return find_in(kEquivalents, entry.opcode);
}

// All that a recvmsg fills but the data, which goes to a selected buffer.
std::vector<Range> message_outputs(Address address, Observer& observer) {
  msghdr header{};
  if (!observer.copy_in(&header, address, sizeof header)) return {};
  std::vector<Range> outputs{Range::sized(address + offsetof(msghdr, msg_flags), sizeof header.msg_flags)};
  if (header.msg_name != nullptr)
    outputs.push_back(saturated_range(address_of(header.msg_name), header.msg_namelen));
  if (header.msg_control != nullptr)
    outputs.push_back(saturated_range(address_of(header.msg_control), header.msg_controllen));
  std::erase_if(outputs, [](Range range) { return range.empty(); });
  return outputs;
}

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
    case kWordSize: return sizeof(std::uint32_t);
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
    const RangeSet* filled = nullptr;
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
    if (!filter_.checks) return;
    // What is still to be filled need only be addressable.
    for (const Range filled : filter_.filled->within(range)) {
      if (range.start < filled.start) target_.reads(name_, param, {range.start, filled.start});
      target_.will_write(name_, param, filled);
      range.start = filled.end;
    }
    if (range.size() != 0) target_.reads(name_, param, range);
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

Operation::Operation(const io_uring_sqe& entry, const Setting& setting, Observer& observer)
    : flags_(entry.flags),
      buffer_group_(entry.buf_group),
      uses_slots_(entry.file_index != 0),
      sends_(entry.opcode == IORING_OP_SEND),
      is_bundle_((sends_ || entry.opcode == IORING_OP_RECV) && (entry.ioprio & kTransferBundle) != 0) {
  if (entry.opcode == IORING_OP_PROVIDE_BUFFERS) {
    // The kernel may fill these buffers at any time from now on.
    const Range pool = saturated_range(entry.addr, saturated_product(entry.len, std::max(entry.fd, 0)));
    if (pool.empty()) return;
    if (setting.check) observer.will_write("io_uring_enter.provide_buffers", "addr", pool);
    observer.wrote(pool);
    return;
  }
  // The buffer is named by the completion.
  if ((entry.flags & IOSQE_BUFFER_SELECT) != 0) {
    if (entry.opcode == IORING_OP_RECVMSG && (entry.ioprio & IORING_RECV_MULTISHOT) == 0)
      outputs_ = message_outputs(entry.addr, observer);
    return;
  }
  const Equivalent* equivalent = equivalent_of(entry, setting.has_wide_entries);
  if (equivalent == nullptr) return;

  Call call = {equivalent->number};
  for (std::size_t i = 0; i < call.args.size(); ++i) call.args[i] = field_of(entry, equivalent->sources[i]);
  Relay relay(observer, equivalent->name, {.checks = setting.check, .filled = &setting.filled});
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
  if (result < 0) return;
  if (!call_) return settle(observer);
  // The program may have reused the array once the entry was submitted.
  if (call_->number == __NR_readv) {
    std::uint64_t left = result;
    for (const Range output : std::exchange(outputs_, {})) {
      const std::uint64_t size = std::min(left, output.size());
      if (size != 0) observer.wrote(Range::sized(output.start, size));
      left -= size;
    }
    return;
  }
  Relay relay(observer, {}, {.writes = !settled_, .changed_fds = !uses_slots_});
  report_outputs(*call_, result, saved_, relay);
  outputs_.clear();
}

}  // namespace mylna::syscalls::io_uring
