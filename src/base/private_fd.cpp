#include "base/private_fd.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace mylna {
namespace {

constexpr int kMaxPrivateFds = PrivateFd::kMost;
// Higher numbers make the kernel's descriptor table, which every fork copies, larger.
constexpr rlim_t kHighestUsefulBase = 8192;

std::array<std::atomic<PrivateFd*>, kMaxPrivateFds> owners;
bool shares_table = false;

// Where the hard limit leaves room, the copy lies above the soft limit and takes no number from the guest.
int duplicate_high(int fd) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t top = std::min({limit.rlim_cur + kMaxPrivateFds, limit.rlim_max, kHighestUsefulBase});
  const rlimit raised{std::max(top, limit.rlim_cur), limit.rlim_max};
  const bool must_raise = raised.rlim_cur != limit.rlim_cur;
  if (must_raise) setrlimit(RLIMIT_NOFILE, &raised);
  int copy = fcntl(fd, F_DUPFD_CLOEXEC, std::max(3, static_cast<int>(top) - kMaxPrivateFds));
  if (copy < 0) copy = fcntl(fd, F_DUPFD_CLOEXEC, 3);
  if (must_raise) setrlimit(RLIMIT_NOFILE, &limit);
  return copy;
}

}  // namespace

bool PrivateFd::duplicate(int fd) {
  const int copy = duplicate_high(fd);
  return copy >= 0 && hold(copy);
}

bool PrivateFd::hold(int fd) {
  reset();
  fd_ = fd;
  for (auto& owner : owners) {
    PrivateFd* none = nullptr;
    if (owner.compare_exchange_strong(none, this)) return true;
  }
  reset();
  errno = EMFILE;
  return false;
}

bool PrivateFd::adopt(int fd) {
  if (fd < 0) return false;
  const int copy = duplicate_high(fd);
  if (copy >= 0) {
    close(fd);
    return hold(copy);
  }
  // It has taken the last free number.
  return fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && hold(fd);
}

void PrivateFd::reset() {
  if (fd_ < 0) return;
  const int fd = fd_.exchange(-1);
  if (!std::exchange(is_shared_, false)) close(fd);
  for (auto& owner : owners) {
    if (owner == this) owner = nullptr;
  }
}

bool PrivateFd::is_private(int fd) {
  return fd >= 0 && std::any_of(owners.begin(), owners.end(), [fd](const PrivateFd* owner) {
           return owner != nullptr && owner->fd_ == fd;
         });
}

std::vector<int> PrivateFd::all() {
  std::vector<int> fds;
  for (const PrivateFd* owner : owners) {
    if (owner != nullptr) fds.push_back(owner->fd_);
  }
  std::sort(fds.begin(), fds.end());
  return fds;
}

void PrivateFd::vacate(int fd) {
  for (PrivateFd* owner : owners) {
    if (owner != nullptr && owner->fd_ == fd) close(owner->fd_.exchange(duplicate_high(fd)));
  }
}

void PrivateFd::share_all() {
  shares_table = true;
  for (PrivateFd* owner : owners) {
    if (owner != nullptr) owner->is_shared_ = true;
  }
}

void PrivateFd::close_unshared() {
  for (PrivateFd* owner : owners) {
    if (shares_table && owner != nullptr) owner->reset();
  }
}

}  // namespace mylna
