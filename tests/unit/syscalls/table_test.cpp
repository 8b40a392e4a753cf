// The table alone: no call that these tests describe is made.

#include "syscalls/table.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/bpf.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <scsi/sg.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "recorder.h"

namespace mylna::syscalls {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Table, HasARowForEveryCallInTheHeaders) {
  std::ifstream header(MYLNA_CALL_NUMBERS);
  int count = 0;
  for (std::string line; std::getline(header, line);) {
    std::string directive;
    std::string macro;
    std::uint64_t number = 0;
    if (!(std::istringstream(line) >> directive >> macro >> number) || !macro.starts_with("__NR_")) continue;
    EXPECT_EQ(name_of(number), macro.substr(5));
    ++count;
  }
  EXPECT_GE(count, 362);
  EXPECT_EQ(name_of(462), "mseal");
  EXPECT_FALSE(is_known(400));
  EXPECT_FALSE(is_known(~0ULL));
}

void expect_consistent(const Row& row, std::vector<Param> params, std::span<const Param> more,
                       const SubTable* table) {
  params.insert(params.end(), more.begin(), more.end());
  const auto has = [&](std::string_view name) {
    return std::any_of(params.begin(), params.end(), [&](const Param& param) { return param.name == name; });
  };
  if (table == nullptr) {
    EXPECT_LE(params.size(), 6U) << row.name;
    for (const Param& param : params) {
      EXPECT_TRUE(param.extent.count.empty() || has(param.extent.count)) << row.name << " " << param.name;
    }
    return;
  }
  EXPECT_TRUE(has(table->selector)) << row.name;
  std::set<std::uint32_t> keys;
  for (const Variant& variant : table->variants) {
    EXPECT_TRUE(keys.insert(variant.key).second) << row.name << " " << variant.key;
    EXPECT_EQ(variant.key & table->mask, variant.key) << row.name;
    expect_consistent(row, params, variant.params.all(), variant.variants);
  }
  expect_consistent(row, params, table->otherwise.all(), nullptr);
}

TEST(Table, RowsAreUniqueAndNameOnlyTheirOwnArguments) {
  for (const std::span<const Row>* family : families()) {
    for (const Row& row : *family) {
      EXPECT_EQ(find_row(row.number), &row) << row.name;
      expect_consistent(row, {}, row.params.all(), row.variants);
    }
  }
}

TEST(Table, WildArgumentsGiveOnlyWellFormedRanges) {
  std::mt19937_64 random(1);
  // Unreadable memory follows, which ends the walk of an array with a wild count.
  void* const pages = mmap(nullptr, 2 * kPageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_EQ(mprotect(pages, kPageSize, PROT_READ | PROT_WRITE), 0);
  const std::span memory(pointer_to<std::uint64_t>(address_of(pages) + kPageSize) - 64, 64);
  const auto wild = [&]() -> std::uint64_t {
    const std::uint64_t choices[] = {0, random() % 32, ~0ULL - random() % 8, random(),
                                     address_of(&memory[random() % 32])};
    return choices[random() % std::size(choices)];
  };
  for (std::uint64_t number = 0; number < 512; ++number) {
    if (number == SYS_io_uring_setup) continue;  // would leave a ring behind
    for (int round = 0; round < 12; ++round) {
      std::generate(memory.begin(), memory.end(), wild);
      Recorder recorder;
      Effects effects({number, {wild(), wild(), wild(), wild(), wild(), wild()}});
      effects.before(recorder);
      effects.after(static_cast<std::int64_t>(random() % 12) - 4, recorder);
      for (const auto* accesses : {&recorder.inputs, &recorder.outputs, &recorder.written}) {
        for (const auto& access : *accesses)
          ASSERT_TRUE(!access.range.empty() || access.range == Range::sized(~Address{0}, 1))
              << name_of(number);
      }
    }
  }
}

TEST(Arguments, AreReadOnlyWhenTheKernelReadsThem) {
  Recorder recorder;
  recorder.describe(SYS_openat, AT_FDCWD, "a", O_RDONLY | O_DIRECTORY);
  EXPECT_THAT(recorder.arguments, ElementsAre("dirfd", "pathname", "flags"));
  recorder.describe(SYS_openat, AT_FDCWD, "a", O_TMPFILE);
  EXPECT_THAT(recorder.arguments, ElementsAre("dirfd", "pathname", "flags", "mode"));
  recorder.describe(SYS_fcntl, 0, F_GETFL);
  EXPECT_THAT(recorder.arguments, ElementsAre("fd", "cmd"));
  recorder.describe(SYS_futex, 8, FUTEX_WAKE_PRIVATE, 1);
  EXPECT_THAT(recorder.arguments, ElementsAre("futex", "op", "val"));
  EXPECT_THAT(recorder.inputs, IsEmpty());
  recorder.describe(SYS_prctl, PR_GET_DUMPABLE);
  EXPECT_THAT(recorder.arguments, ElementsAre("option"));
  recorder.describe(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
  EXPECT_THAT(recorder.arguments, ElementsAre("option", "arg2", "arg3", "arg4", "arg5"));
  recorder.describe(SYS_ioctl, 0, FIOCLEX);
  EXPECT_THAT(recorder.arguments, ElementsAre("fd", "request"));
}

TEST(Arguments, DescriptorsAreListed) {
  EXPECT_EQ(descriptor_arguments(call_of(SYS_renameat)), 0b101U);
  EXPECT_EQ(descriptor_arguments(call_of(SYS_dup2)), 0b1U);
  EXPECT_EQ(descriptor_arguments(call_of(SYS_mmap, 0, 1, 0, MAP_PRIVATE)), 0b10000U);
  EXPECT_EQ(descriptor_arguments(call_of(SYS_mmap, 0, 1, 0, MAP_ANONYMOUS)), 0U);
  EXPECT_EQ(descriptor_arguments(call_of(SYS_renameat, AT_FDCWD, "a", -1, "b")), 0b100U);
  EXPECT_EQ(descriptor_arguments(call_of(SYS_signalfd4, -1)), 0U);
}

TEST(Inputs, HaveTheNamesThatSuppressionsUse) {
  Recorder recorder;
  char data[4] = {};
  const iovec vector = {data, 3};
  recorder.describe(SYS_write, 1, data, 3);
  EXPECT_EQ(recorder.read_as(data + 2), "write(buf)");
  EXPECT_EQ(recorder.read_as(data + 3), "");
  recorder.describe(SYS_writev, 1, &vector, 1);
  EXPECT_EQ(recorder.read_as(&vector), "writev(vector)");
  EXPECT_EQ(recorder.read_as(data), "writev(vector[0])");
  recorder.describe(SYS_sendto, 1, data, 3);
  EXPECT_EQ(recorder.read_as(data), "socketcall.sendto(msg)");
}

TEST(Inputs, LeaveOutThePaddingOfAddresses) {
  Recorder recorder;
  const sockaddr_in internet = {AF_INET};
  recorder.describe(SYS_bind, 3, &internet, sizeof internet);
  EXPECT_EQ(recorder.read_as(&internet.sin_port), "socketcall.bind(my_addr.sin_port)");
  EXPECT_EQ(recorder.read_as(internet.sin_zero), "");
  sockaddr_un local = {AF_UNIX, "ab"};
  recorder.describe(SYS_connect, 3, &local, sizeof local);
  EXPECT_EQ(recorder.read_as(local.sun_path + 2), "socketcall.connect(serv_addr.sun_path)");
  EXPECT_EQ(recorder.read_as(local.sun_path + 3), "");
  local.sun_path[0] = 0;
  recorder.describe(SYS_connect, 3, &local, sizeof local);
  EXPECT_NE(recorder.read_as(local.sun_path + 100), "");
}

TEST(Inputs, LeaveOutFieldsThatTheKernelIgnores) {
  Recorder recorder;
  const struct flock lock = {};
  recorder.describe(SYS_fcntl, 3, F_SETLK, &lock);
  EXPECT_EQ(recorder.read_as(&lock.l_len), "fcntl(lock->l_len)");
  EXPECT_EQ(recorder.read_as(&lock.l_whence + 1), "");
  EXPECT_EQ(recorder.read_as(&lock.l_pid), "");
  const pollfd polled[] = {{0}, {-1}};
  recorder.describe(SYS_poll, polled, 2, 0);
  EXPECT_EQ(recorder.read_as(&polled[0].events), "poll(ufds.events)");
  EXPECT_EQ(recorder.read_as(&polled[0].revents), "");
  EXPECT_EQ(recorder.read_as(&polled[1].events), "");
  const char event[sizeof(epoll_event)] = {};
  recorder.describe(SYS_epoll_ctl, 3, EPOLL_CTL_ADD, 4, event);
  EXPECT_EQ(recorder.read_as(event), "epoll_ctl(event)");
  EXPECT_EQ(recorder.read_as(event + 4), "");
}

TEST(Inputs, OfUnknownIoctlsFollowTheirNumber) {
  Recorder recorder;
  char data[32] = {};
  recorder.describe(SYS_ioctl, 3, _IOW(0xEE, 1, char[24]), data);
  EXPECT_EQ(recorder.read_as(data + 23), "ioctl(generic)");
  EXPECT_EQ(recorder.read_as(data + 24), "");
  recorder.describe(SYS_ioctl, 3, _IOWR(0xEE, 1, char[24]), data);
  EXPECT_THAT(recorder.inputs, IsEmpty());
  EXPECT_EQ(Recorder::name_at(recorder.outputs, data), "ioctl(generic)");
  recorder.describe(SYS_ioctl, 3, _IOW(0xEE, 1, int), 1);
  EXPECT_THAT(recorder.inputs, IsEmpty());
}

TEST(Outputs, OfASleepAreWrittenOnlyIfItIsInterrupted) {
  const timespec request = {};
  timespec remaining = {};
  for (const int result : {0, -EINTR, -EINVAL}) {
    Recorder recorder;
    Effects effects(call_of(SYS_nanosleep, &request, &remaining));
    effects.before(recorder);
    effects.after(result, recorder);
    EXPECT_EQ(recorder.has_written(&remaining), result == -EINTR);
  }
}

TEST(Outputs, OfSomeCallsAreWrittenWhenTheyFail) {
  Recorder recorder;
  const auto fail = [&](int error, const Call& call) {
    recorder = {};
    Effects(call).after(-error, recorder);
  };
  const std::array<int, 8> handle = {};
  int mount = 0;
  fail(EOVERFLOW, call_of(SYS_name_to_handle_at, AT_FDCWD, "a", &handle, &mount));
  EXPECT_TRUE(recorder.has_written(&mount) && recorder.has_written(&handle[1]));
  EXPECT_FALSE(recorder.has_written(&handle[2]));
  fail(ENOENT, call_of(SYS_name_to_handle_at, AT_FDCWD, "a", &handle, &mount));
  EXPECT_THAT(recorder.written, IsEmpty());

  const char log[16] = "refused";
  bpf_attr load = {};
  load.log_buf = address_of(log);
  load.log_size = sizeof log;
  fail(EACCES, call_of(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load));
  EXPECT_TRUE(recorder.has_written(log + 7));
  EXPECT_FALSE(recorder.has_written(log + 8));
}

TEST(Outputs, OfAScsiCommandFollowItsHeader) {
  unsigned char data[8] = {}, sense[8] = {};
  sg_io_hdr header = {.interface_id = 'S', .dxfer_len = 4, .dxferp = data, .sbp = sense, .sb_len_wr = 2};
  for (const int direction : {SG_DXFER_FROM_DEV, SG_DXFER_TO_DEV}) {
    header.dxfer_direction = direction;
    Recorder recorder;
    Effects(call_of(SYS_ioctl, 3, SG_IO, &header)).after(0, recorder);
    EXPECT_EQ(recorder.has_written(data + 3), direction == SG_DXFER_FROM_DEV);
    EXPECT_TRUE(recorder.has_written(&header.status) && recorder.has_written(sense + 1));
    EXPECT_FALSE(recorder.has_written(data + 4) || recorder.has_written(sense + 2));
  }
}

}  // namespace
}  // namespace mylna::syscalls
