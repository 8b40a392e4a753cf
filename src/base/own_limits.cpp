#include "base/own_limits.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>

#include "base/private_fd.h"

namespace mylna {
namespace {

std::recursive_mutex limits_mutex;
std::array<PrivateFd, 10> spare_descriptors;
std::atomic<bool> file_size_is_limited;

rlimit raise_to_hard_limit(int resource) {
  rlimit before{};
  getrlimit(resource, &before);
  const rlimit raised{before.rlim_max, before.rlim_max};
  setrlimit(resource, &raised);
  return before;
}

}  // namespace

void reserve_descriptors() {
  constexpr rlim_t kFewest = 4, kShare = 16;
  const std::lock_guard lock(limits_mutex);
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_max - limit.rlim_cur >= PrivateFd::kMost || limit.rlim_max < kShare) return;
  const rlim_t count = std::clamp<rlim_t>(limit.rlim_max / kShare, kFewest, spare_descriptors.size());
  PrivateFd& first = spare_descriptors.front();
  if (!first && !first.adopt(eventfd(0, EFD_CLOEXEC))) return;
  for (PrivateFd& spare : std::span(spare_descriptors).first(count)) {
    if (!spare) spare.duplicate(first.get());
  }
}

bool with_descriptor_room(const std::function<bool()>& attempt) {
  if (attempt()) return true;
  if (errno != EMFILE) return false;
  const std::lock_guard lock(limits_mutex);
  const rlimit before = raise_to_hard_limit(RLIMIT_NOFILE);
  for (PrivateFd& spare : spare_descriptors) spare.reset();
  const bool succeeded = attempt();
  const int cause = errno;
  setrlimit(RLIMIT_NOFILE, &before);
  reserve_descriptors();
  errno = cause;
  return succeeded;
}

void note_file_size_limit() { file_size_is_limited = true; }

UnlimitedFileSize::UnlimitedFileSize() {
  if (!file_size_is_limited) return;
  lock_ = std::unique_lock(limits_mutex);
  before_ = raise_to_hard_limit(RLIMIT_FSIZE);
}

UnlimitedFileSize::~UnlimitedFileSize() {
  if (lock_) setrlimit(RLIMIT_FSIZE, &before_);
}

}  // namespace mylna
