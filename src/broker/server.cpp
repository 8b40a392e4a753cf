#include "broker/server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>

#include "broker/broker.h"

namespace mylna::broker {
namespace {

class Server {
 public:
  Server(const std::vector<std::string>& output_prefixes,
         const std::function<Session(std::string_view)>& begin_symbol_session)
      : output_prefixes_(output_prefixes), begin_symbol_session_(begin_symbol_session) {}

  void run() {
    for (;;) {
      std::vector<pollfd> sockets{{kSharedSocket, POLLIN, 0}};
      for (const auto& [socket, client] : clients_) sockets.push_back({socket, POLLIN, 0});
      if (TEMP_FAILURE_RETRY(poll(sockets.data(), sockets.size(), -1)) < 0) return;
      for (const pollfd& each : std::span(sockets).subspan(1)) {
        if (each.revents == 0 || ((each.revents & POLLHUP) == 0 && attend_to(each.fd))) continue;
        close(each.fd);
        clients_.erase(each.fd);
      }
      if (sockets.front().revents != 0 && !accept_request()) return;
    }
  }

 private:
  struct Client {
    std::string settings;
    Session session;  // once it is served here
  };

  bool accept_request() {
    const auto packet = Channel(kSharedSocket).receive_packet();
    if (!packet) return false;
    if (packet->descriptor < 0) return true;
    const auto service = static_cast<Service>(packet->bytes.front());
    if (service == Service::kSymbols) {
      clients_[packet->descriptor] = {packet->bytes.substr(1)};
      return true;
    }
    const int file = open_output(packet->bytes.substr(1), service == Service::kAppendToOutput);
    Channel(packet->descriptor).send_packet({std::string(1, static_cast<char>(file < 0 ? errno : 0)), file});
    close(file);
    close(packet->descriptor);
    return true;
  }

  // A process that has given up its rights gets no other file by way of ours.
  int open_output(const std::string& path, bool appends) const {
    errno = EACCES;
    if (std::none_of(output_prefixes_.begin(), output_prefixes_.end(), [&](const std::string& prefix) {
          return path.starts_with(prefix) && path.find("..", prefix.size()) == std::string::npos;
        }))
      return -1;
    // A pipe without a reader must not hold up the others.
    const int file = open(path.c_str(), output_flags(appends) | O_NONBLOCK, 0666);
    if (file >= 0) fcntl(file, F_SETFL, output_flags(appends));
    return file;
  }

  // False if this process is done with the client.
  bool attend_to(int socket) {
    Client& client = clients_.at(socket);
    if (client.session) return client.session(Channel(socket));
    const pid_t child = fork();
    if (child > 0) return false;
    client.session = begin_symbol_session_(client.settings);
    if (child < 0) return true;
    close(kSharedSocket);
    for (const auto& [other, unused] : clients_) {
      if (other != socket) close(other);
    }
    while (client.session(Channel(socket))) {
    }
    _exit(0);  // freeing the debug information would only take time
  }

  const std::vector<std::string>& output_prefixes_;
  const std::function<Session(std::string_view)>& begin_symbol_session_;
  std::map<int, Client> clients_;
};

}  // namespace

void serve(const std::vector<std::string>& output_prefixes,
           const std::function<Session(std::string_view)>& begin_symbol_session) {
  std::signal(SIGCHLD, SIG_IGN);
  Server(output_prefixes, begin_symbol_session).run();
  // This returns when the last child has ended. An orphan might fall to the guest.
  wait(nullptr);
}

}  // namespace mylna::broker
