#include "broker/broker.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/install_paths.h"
#include "base/own_limits.h"
#include "base/text.h"
#include "broker/channel.h"

namespace mylna::broker {
namespace {

constexpr std::chrono::seconds kPatienceForOutputs{60};

bool matches_one_of(std::string_view text, std::initializer_list<std::string_view> patterns) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [text](std::string_view pattern) { return wildcard_match(pattern, text); });
}

}  // namespace

Broker::~Broker() {
  shared_socket_.reset();
  process_.release();
}

bool Broker::start() {
  const std::lock_guard lock(mutex_);
  if (shared_socket_) return true;
  // It would share the confinement, and the guest might notice it.
  if (confined_) return false;
  std::vector<std::string> command = settings_.output_prefixes;
  command.insert(command.begin(),
                 settings_.program.empty() ? libexec_path("mylna-broker") : settings_.program);
  return with_descriptor_room([&] { return process_.start(command, settings_.environment, shared_socket_); });
}

void Broker::confine() {
  start();
  confined_ = true;
}

void Broker::inherit(int shared_socket, bool confined) {
  if (shared_socket >= 0) shared_socket_.adopt(shared_socket);
  confined_ = confined;
}

bool Broker::request(Service service, std::string_view details, PrivateFd& connection) const {
  return with_descriptor_room([&] {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
    const bool sent =
        Channel(shared_socket_).send_packet({static_cast<char>(service) + std::string(details), ends[1]});
    const int cause = errno;
    close(ends[1]);
    if (sent) return connection.adopt(ends[0]);
    close(ends[0]);
    errno = cause;
    return false;
  });
}

bool Broker::connect(Service service, std::string_view details, PrivateFd& connection) {
  if (!start()) return false;
  if (request(service, details, connection)) return true;
  if (errno != EPIPE && errno != ECONNRESET) return false;
  {
    const std::lock_guard lock(mutex_);
    shared_socket_.reset();
    process_.release();
  }
  return start() && request(service, details, connection);
}

bool Broker::open_remotely(const std::string& path, bool appends, PrivateFd& file) {
  PrivateFd connection;
  if (!connect(appends ? Service::kAppendToOutput : Service::kCreateOutput, path, connection)) return false;
  const Channel channel(connection);
  channel.set_patience(kPatienceForOutputs);
  const auto answer = channel.receive_packet();
  if (!answer) return false;
  // The kernel drops a descriptor for which there is no room.
  errno = answer->bytes.front() != 0 ? static_cast<unsigned char>(answer->bytes.front()) : EMFILE;
  return file.adopt(answer->descriptor);
}

bool Broker::open_output(const std::string& path, bool appends, PrivateFd& file) {
  if (confined_ && !names_own_descriptor(path) &&
      with_descriptor_room([&] { return open_remotely(path, appends, file); }))
    return true;
  return with_descriptor_room([&] { return file.adopt(open(path.c_str(), output_flags(appends), 0666)); });
}

Broker& the_broker() {
  static Broker* const instance = new Broker;
  return *instance;
}

std::vector<std::string> variables_for_broker(std::span<const char* const> environment) {
  std::vector<std::string> variables;
  for (const std::string_view variable : environment) {
    if (matches_one_of(variable.substr(0, variable.find('=')),
                       {"DEBUGINFOD_*", "HOME", "XDG_CACHE_HOME", "*_proxy", "*_PROXY"}))
      variables.emplace_back(variable);
  }
  return variables;
}

bool names_own_descriptor(std::string_view path) {
  return matches_one_of(path, {"/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/*", "/proc/*/fd/*"});
}

int output_flags(bool appends) {
  return O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | (appends ? O_APPEND : 0);
}

}  // namespace mylna::broker
