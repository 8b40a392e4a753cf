// The table against the running kernel.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/capability.h>
#include <linux/ethtool.h>
#include <linux/io_uring.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstring>
#include <functional>

#include "recorder.h"

namespace mylna::syscalls {
namespace {

class Kernel : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends_), 0); }
  void TearDown() override {
    close(ends_[0]);
    close(ends_[1]);
  }
  void send_word() { ASSERT_EQ(write(ends_[1], "banana", 6), 6); }

  // A byte that the kernel stores differs from some filling. Two would not do: a clock may match both.
  void expect_exact_outputs(const char* what, const std::function<std::int64_t()>& call) {
    std::vector<bool> changed(sizeof buffer_);
    for (const char filling : {'\x55', '\xAA', '\x33', '\xCC', '\x99'}) {
      std::memset(buffer_, filling, sizeof buffer_);
      ASSERT_GE(call(), 0) << what;
      for (std::size_t i = 0; i < sizeof buffer_; ++i) changed[i] = changed[i] || buffer_[i] != filling;
    }
    EXPECT_TRUE(changed[0]) << what;
    for (std::size_t i = 0; i < sizeof buffer_; ++i) {
      ASSERT_EQ(recorder_.has_written(buffer_ + i), changed[i]) << what << ", byte " << i;
    }
  }

  Recorder recorder_;
  int ends_[2] = {};
  alignas(8) char buffer_[512] = {};
};

#define EXPECT_EXACT(...) expect_exact_outputs(#__VA_ARGS__, [&] { return recorder_.perform(__VA_ARGS__); })

TEST_F(Kernel, StoresExactlyWhatTheRowsSay) {
  char* const out = buffer_;
  EXPECT_EXACT(SYS_stat, "/", out);
  EXPECT_EXACT(SYS_newfstatat, AT_FDCWD, "/", out, 0);
  EXPECT_EXACT(SYS_statx, AT_FDCWD, "/", 0, STATX_BASIC_STATS, out);
  EXPECT_EXACT(SYS_statfs, "/", out);
  EXPECT_EXACT(SYS_getcwd, out, sizeof buffer_);
  EXPECT_EXACT(SYS_readlink, "/proc/self/exe", out, sizeof buffer_);
  EXPECT_EXACT(SYS_uname, out);
  EXPECT_EXACT(SYS_sysinfo, out);
  EXPECT_EXACT(SYS_times, out);
  EXPECT_EXACT(SYS_getrusage, RUSAGE_SELF, out);
  EXPECT_EXACT(SYS_prlimit64, 0, RLIMIT_STACK, nullptr, out);
  EXPECT_EXACT(SYS_gettimeofday, out, out + 64);
  EXPECT_EXACT(SYS_clock_gettime, CLOCK_MONOTONIC, out);
  EXPECT_EXACT(SYS_getitimer, 0, out);
  EXPECT_EXACT(SYS_getresuid, out, out + 8, out + 16);
  EXPECT_EXACT(SYS_getcpu, out, out + 8);
  EXPECT_EXACT(SYS_sched_getaffinity, 0, sizeof buffer_, out);
  EXPECT_EXACT(SYS_sched_getattr, 0, out, 56, 0);
  EXPECT_EXACT(SYS_sched_getparam, 0, out);
  EXPECT_EXACT(SYS_rt_sigaction, SIGUSR1, nullptr, out, 8);
  EXPECT_EXACT(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, out, 8);
  EXPECT_EXACT(SYS_sigaltstack, nullptr, out);
  EXPECT_EXACT(SYS_get_robust_list, 0, out, out + 16);
  EXPECT_EXACT(SYS_prctl, PR_GET_NAME, out);
  EXPECT_EXACT(SYS_prctl, PR_GET_PDEATHSIG, out);
  EXPECT_EXACT(SYS_ioctl, ends_[0], FIONREAD, out);
  EXPECT_EXACT(SYS_mincore, page_down(address_of(out)), 1, out);
  __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  EXPECT_EXACT(SYS_capget, &header, out);
  socklen_t length = 100;
  EXPECT_EXACT(SYS_getsockname, ends_[0], out, &length);
  length = 100;
  EXPECT_EXACT(SYS_getsockopt, ends_[0], SOL_SOCKET, SO_PEERCRED, out, &length);
}

TEST_F(Kernel, StoresTerminalSettingsInItsOwnStruct) {
  const int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);
  if (terminal < 0) GTEST_SKIP() << "no pseudo-terminals";
  EXPECT_EXACT(SYS_ioctl, terminal, TCGETS, buffer_);
  EXPECT_EXACT(SYS_ioctl, terminal, TIOCGWINSZ, buffer_);
  EXPECT_EXACT(SYS_ioctl, terminal, TIOCGPKT, buffer_);
  close(terminal);
}

TEST_F(Kernel, AnswersEthtoolBehindThePointer) {
  auto* const answer = reinterpret_cast<ethtool_ts_info*>(buffer_ + 8);
  ifreq request = {{"lo"}};
  request.ifr_data = buffer_ + 8;
  answer->cmd = ETHTOOL_GET_TS_INFO;
  if (recorder_.perform(SYS_ioctl, ends_[0], SIOCETHTOOL, &request) != 0)
    GTEST_SKIP() << "no loopback interface";
  EXPECT_EQ(recorder_.read_as(&answer->cmd), "ioctl(SIOCETHTOOL,ir->ifr_data)");
  EXPECT_TRUE(recorder_.has_written(&answer->rx_filters));
  EXPECT_FALSE(recorder_.has_written(answer + 1));
}

TEST_F(Kernel, FillsBuffersOnlyAsFarAsTheDataGoes) {
  const iovec vector[] = {{buffer_, 4}, {buffer_ + 100, 50}};
  expect_exact_outputs("readv",
                       [&] { return send_word(), recorder_.perform(SYS_readv, ends_[0], vector, 2); });
  const iovec word = {const_cast<char*>("banana"), 6};
  EXPECT_EXACT(SYS_process_vm_writev, getpid(), &word, 1, vector, 2, 0);
  expect_exact_outputs("a truncated datagram", [&] {
    return send_word(), recorder_.perform(SYS_recvfrom, ends_[0], buffer_, 2, MSG_TRUNC);
  });
  EXPECT_EQ(recorder_.perform(SYS_recvfrom, ends_[0], buffer_, 2, MSG_DONTWAIT), -EAGAIN);
  EXPECT_THAT(recorder_.written, testing::IsEmpty());
}

TEST_F(Kernel, PassesDescriptorsInControlMessages) {
  char byte = 0;
  iovec data = {&byte, 1};
  msghdr message = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = buffer_, .msg_controllen = CMSG_SPACE(4)};
  *CMSG_FIRSTHDR(&message) = {CMSG_LEN(4), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(buffer_ + sizeof(cmsghdr), &ends_[0], 4);
  ASSERT_EQ(recorder_.perform(SYS_sendmsg, ends_[1], &message, 0), 1);
  EXPECT_EQ(recorder_.read_as(buffer_ + CMSG_LEN(4) - 1), "sendmsg(msg.msg_control)");
  EXPECT_EQ(recorder_.read_as(buffer_ + CMSG_LEN(4)), "");

  ASSERT_EQ(recorder_.perform(SYS_recvmsg, ends_[0], &message, 0), 1);
  ASSERT_EQ(recorder_.opened.size(), 1U);
  const int received = recorder_.opened[0];
  EXPECT_EQ(recorder_.perform(SYS_close, received), 0);
  EXPECT_THAT(recorder_.closed, testing::ElementsAre(received));
  EXPECT_EQ(recorder_.perform(SYS_close, received), -EBADF);
  EXPECT_THAT(recorder_.closed, testing::IsEmpty());
}

class IoUring : public Kernel {
 protected:
  void SetUp() override {
    Kernel::SetUp();
    ring_ = static_cast<int>(recorder_.perform(SYS_io_uring_setup, 4, &parameters_));
    if (ring_ < 0) GTEST_SKIP() << "io_uring is not available";
    queues_ = map(IORING_OFF_SQ_RING);
    entries_ = map(IORING_OFF_SQES);
  }
  void TearDown() override {
    if (ring_ >= 0) {
      recorder_.perform(SYS_munmap, queues_, kPageSize);
      recorder_.perform(SYS_munmap, entries_, kPageSize);
      recorder_.perform(SYS_close, ring_);
    }
    Kernel::TearDown();
  }

  Address map(std::uint64_t offset) {
    return recorder_.perform(SYS_mmap, 0, kPageSize, PROT_READ | PROT_WRITE, MAP_SHARED, ring_, offset);
  }

  io_uring_sqe& queue(std::uint8_t opcode, int fd, void* buffer, std::uint32_t size,
                      std::uint64_t user_data) {
    std::uint32_t& tail = *pointer_to<std::uint32_t>(queues_ + parameters_.sq_off.tail);
    const std::uint32_t index = tail++ % parameters_.sq_entries;
    pointer_to<std::uint32_t>(queues_ + parameters_.sq_off.array)[index] = index;
    io_uring_sqe& entry = pointer_to<io_uring_sqe>(entries_)[index];
    entry.opcode = opcode;
    entry.fd = fd;
    entry.addr = address_of(buffer);
    entry.len = size;
    entry.user_data = user_data;
    return entry;
  }
  std::int64_t enter(int submitted, int awaited) {
    return recorder_.perform(SYS_io_uring_enter, ring_, submitted, awaited, IORING_ENTER_GETEVENTS);
  }

  io_uring_params parameters_ = {};
  int ring_ = -1;
  Address queues_ = 0;
  Address entries_ = 0;
};

TEST_F(IoUring, ChecksEntriesAndMarksWhatTheyRead) {
  queue(IORING_OP_WRITE, ends_[1], buffer_ + 100, 6, 1);
  queue(IORING_OP_READ, ends_[0], buffer_, 20, 2);
  ASSERT_EQ(enter(2, 2), 2);
  EXPECT_EQ(recorder_.read_as(buffer_ + 105), "io_uring_enter.write(buf)");
  EXPECT_EQ(Recorder::name_at(recorder_.outputs, buffer_ + 19), "io_uring_enter.read(buf)");
  EXPECT_TRUE(recorder_.has_written(buffer_ + 5));
  EXPECT_FALSE(recorder_.has_written(buffer_ + 6));
}

TEST_F(IoUring, CountsTheBufferOfAReadInFlightAsWritten) {
  queue(IORING_OP_READ, ends_[0], buffer_, 20, 1);
  ASSERT_EQ(enter(1, 0), 1);
  EXPECT_TRUE(recorder_.has_written(buffer_ + 19));
  send_word();
  ASSERT_EQ(enter(0, 1), 0);
  EXPECT_THAT(recorder_.written, testing::IsEmpty());
}

TEST_F(IoUring, DoesNotConfuseOperationsWithTheSameUserData) {
  queue(IORING_OP_READ, ends_[0], buffer_, 20, 0);
  queue(IORING_OP_NOP, -1, nullptr, 0, 0);
  ASSERT_EQ(enter(2, 1), 2);
  EXPECT_TRUE(recorder_.has_written(buffer_ + 5));
}

TEST_F(IoUring, FindsTheBufferThatTheKernelChose) {
  alignas(kPageSize) static io_uring_buf buffers[2];
  buffers[0] = {address_of(buffer_ + 64), 32, 1, /*the ring's tail*/ 1};
  io_uring_buf_reg registration = {address_of(buffers), 2, 7};
  if (recorder_.perform(SYS_io_uring_register, ring_, IORING_REGISTER_PBUF_RING, &registration, 1) != 0) {
    GTEST_SKIP() << "no buffer rings";
  }
  io_uring_sqe& entry = queue(IORING_OP_RECV, ends_[0], nullptr, 0, 1);
  entry.flags = IOSQE_BUFFER_SELECT;
  entry.buf_group = 7;
  send_word();
  ASSERT_EQ(enter(1, 1), 1);
  EXPECT_TRUE(recorder_.has_written(buffer_ + 69));
  EXPECT_FALSE(recorder_.has_written(buffer_ + 70));

  // While the kernel may still take a buffer, all of it counts.
  buffers[1] = {address_of(buffer_), 32, 1};
  buffers[0].resv = 2;
  queue(IORING_OP_RECV, ends_[0], nullptr, 0, 2) = entry;
  ASSERT_EQ(enter(1, 0), 1);
  EXPECT_TRUE(recorder_.has_written(buffer_ + 31));
  EXPECT_FALSE(collect_completions(recorder_));
  send_word();
  EXPECT_TRUE(collect_completions(recorder_));
}

}  // namespace
}  // namespace mylna::syscalls
