#include "report/descriptor_tracker.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "base/private_fd.h"
#include "base/proc_files.h"

namespace mylna::report {
namespace {

// The guest's, the highest first.
std::vector<int> open_descriptors() {
  std::vector<int> fds;
  DIR* const folder = fdopendir(open_in_proc("thread-self/fd", O_RDONLY | O_DIRECTORY));
  if (folder == nullptr) return fds;
  while (const dirent* const entry = readdir(folder)) {
    const int fd = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
    if (entry->d_name[0] != '.' && fd != dirfd(folder) && !PrivateFd::is_private(fd)) fds.push_back(fd);
  }
  closedir(folder);
  std::sort(fds.rbegin(), fds.rend());
  return fds;
}

// Empty for a pipe or a socket.
std::string path_of_descriptor(int fd) {
  const std::string path = read_link_in_proc(fmt::format("thread-self/fd/{}", fd));
  return path.starts_with('/') ? path : "";
}

union SocketAddress {
  sockaddr_storage storage;
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
  sockaddr_un local;
};

std::string endpoint(const SocketAddress& address) {
  const bool is_v6 = address.any.sa_family == AF_INET6;
  const unsigned port = ntohs(is_v6 ? address.v6.sin6_port : address.v4.sin_port);
  if (port == 0) return "<unbound>";
  char host[INET6_ADDRSTRLEN] = "";
  inet_ntop(address.any.sa_family,
            is_v6 ? static_cast<const void*>(&address.v6.sin6_addr) : &address.v4.sin_addr, host,
            sizeof host);
  return is_v6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string describe_open(int fd, const std::string& path) {
  SocketAddress own{};
  socklen_t size = sizeof own;
  if (getsockname(fd, &own.any, &size) != 0)
    return fmt::format("file descriptor {}:{}{}", fd, path.empty() ? "" : " ", path);
  const int family = own.any.sa_family;
  if (family == AF_UNIX) {
    const char* const name = own.local.sun_path;
    return fmt::format("AF_UNIX socket {}: {}", fd, name[0] != '\0' ? name : "<unknown>");
  }
  if (family != AF_INET && family != AF_INET6) return fmt::format("pf-{} socket {}", family, fd);
  SocketAddress peer{};
  size = sizeof peer;
  getpeername(fd, &peer.any, &size);
  return fmt::format("{} socket {}: {} <-> {}", family == AF_INET ? "AF_INET" : "AF_INET6", fd, endpoint(own),
                     endpoint(peer));
}

}  // namespace

DescriptorTracker::DescriptorTracker(const options::Options& options, Reporter& reporter, const Log& log)
    : options_(options), reporter_(reporter), log_(log) {
  for (const int fd : open_descriptors())
    histories_[fd] = {.path = path_of_descriptor(fd), .inherited = true};
}

void DescriptorTracker::opened(int fd, Stack stack) {
  History history{path_of_descriptor(fd), std::move(stack)};
  const std::lock_guard lock(mutex_);
  histories_[fd] = std::move(history);
}

void DescriptorTracker::closed(int fd, Stack stack) {
  const std::lock_guard lock(mutex_);
  History& history = histories_[fd];
  history.closed_at = std::move(stack);
  history.open = false;
}

void DescriptorTracker::closed_range(unsigned first, unsigned last, const Stack& stack) {
  const std::lock_guard lock(mutex_);
  for (auto& [fd, history] : histories_) {
    if (!history.open || static_cast<unsigned>(fd) < first || static_cast<unsigned>(fd) > last) continue;
    history.closed_at = stack;
    history.open = false;
  }
}

Verdict DescriptorTracker::misused(int fd, bool by_close, const Thread& thread, Stack stack) {
  if (fcntl(fd, F_GETFD) >= 0 && !PrivateFd::is_private(fd)) return Verdict::kGoOn;
  std::unique_lock lock(mutex_);
  const auto known = histories_.find(fd);
  const History history = known == histories_.end() ? History{} : known->second;
  lock.unlock();

  Report report{.kind = by_close && !history.open ? findings::Kind::kFdBadClose : findings::Kind::kFdBadUse,
                .facts = {.detail = std::to_string(fd)},
                .thread = thread,
                .stack = std::move(stack),
                .descriptor = Descriptor{fd, history.path}};
  if (history.open) {
    report.facts.fault = fd < 0 ? "Invalid file descriptor" : "was never created";
    return reporter_.error(report);
  }
  if (by_close) {
    report.facts.detail += ": " + history.path;
  } else {
    report.facts.fault = "was closed already";
  }
  report.notes.push_back({"Previously closed", history.closed_at});
  if (!history.opened_at.empty()) report.notes.push_back({"Originally opened", history.opened_at});
  return reporter_.error(report);
}

Verdict DescriptorTracker::report_open() {
  if (options_.track_fds == options::TrackFds::kBad) return Verdict::kGoOn;
  const std::lock_guard lock(mutex_);
  const std::vector<int> fds = open_descriptors();
  std::vector<Report> reports;
  std::size_t inherited = 0;
  for (const int fd : fds) {
    History history = histories_[fd];
    if (!history.open) history = {};  // made again by a call that was not tracked
    inherited += history.inherited ? 1 : 0;
    if (history.inherited && options_.track_fds != options::TrackFds::kAll) continue;
    const std::string path = history.path.empty() ? path_of_descriptor(fd) : history.path;
    reports.push_back({.kind = findings::Kind::kFdNotClosed,
                       .facts = {.detail = describe_open(fd, path)},
                       .stack = history.opened_at,
                       .descriptor = Descriptor{fd, path, history.inherited}});
  }
  if (!options_.xml && (options_.verbosity > 0 || !reports.empty())) {
    log_.print(fmt::format("FILE DESCRIPTORS: {} open ({} inherited) at exit.", fds.size(), inherited));
  }
  Verdict verdict = Verdict::kGoOn;
  for (const Report& report : reports) verdict = std::max(verdict, reporter_.unique_error(report));
  if (!reports.empty() && !options_.xml) {
    log_.print("");
  } else {
    log_.info("");
  }
  return verdict;
}

}  // namespace mylna::report
