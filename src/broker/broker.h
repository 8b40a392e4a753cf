#pragma once

#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/private_fd.h"
#include "broker/hidden_process.h"
#include "broker/services.h"

namespace mylna::broker {

// The way to mylna-broker, which reads debug information and opens outputs for all processes of a run.
// It keeps the user, the root folder, the namespaces and the limits that the process had when it was started.
// So it must be started before the guest changes one of them, and before a second process or thread exists.
// A run that does neither, and needs no names, never starts it. Thread-safe.
class Broker {
 public:
  struct Settings {
    std::string program;                       // if empty: mylna-broker in libexec
    std::vector<std::string> environment;      // see variables_for_broker()
    std::vector<std::string> output_prefixes;  // it opens no file whose path starts otherwise
  };

  explicit Broker(Settings settings = {}) : settings_(std::move(settings)) {}
  ~Broker();
  void configure(Settings settings) { settings_ = std::move(settings); }

  // Does nothing if it runs. False if it cannot be started.
  bool start();
  // The guest is about to change what this process may do or see.
  void confine();
  bool is_confined() const { return confined_; }

  // False, with errno set, on failure.
  bool connect(Service service, std::string_view details, PrivateFd& connection);
  // Opens for writing, and creates the file if need be. Once the process is confined, the broker does that.
  bool open_output(const std::string& path, bool appends, PrivateFd& file);

  // What a traced exec passes on.
  int shared_socket() const { return shared_socket_.get(); }
  void inherit(int shared_socket, bool confined);

 private:
  bool request(Service service, std::string_view details, PrivateFd& connection) const;
  bool open_remotely(const std::string& path, bool appends, PrivateFd& file);

  Settings settings_;
  std::mutex mutex_;
  HiddenProcess process_;
  PrivateFd shared_socket_;
  std::atomic<bool> confined_ = false;
};

// That of this process. It is never destroyed.
Broker& the_broker();

// Those of `environment` that steer debuginfod's client.
std::vector<std::string> variables_for_broker(std::span<const char* const> environment);

// Whether the path leads through this process's own descriptors, as /dev/stdout does.
bool names_own_descriptor(std::string_view path);

int output_flags(bool appends);

}  // namespace mylna::broker
