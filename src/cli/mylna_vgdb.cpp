// Relays between gdb and a program that runs under mylna, or sends that program monitor commands.

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "cli/run_main.h"
#include "gdbserver/rendezvous.h"

namespace mylna::gdbserver {
namespace {

constexpr std::string_view kUsage = R"(Usage: vgdb [OPTION]... [[-c] COMMAND]...
With no command, relays for gdb:  (gdb) target remote | vgdb
Otherwise sends monitor commands to a program that runs under mylna; 'vgdb help' lists them.

  --pid=<number>           the process, if there is more than one
  --vgdb-prefix=<prefix>   as given to mylna
  --wait=<seconds>         how long to wait for the process to appear [0]
  --cmd-time-out=<seconds> how long to wait for it to answer [for ever]
  --max-invoke-ms=<number> accepted, with no effect: a blocked process is always reached
  -c                       separates commands
  -l                       list the processes that can be reached
  -h, --help               this text
)";

struct Settings {
  int pid = 0;
  std::string prefix;
  int wait_seconds = 0;
  int timeout_seconds = 0;
  bool list = false, help = false;
  std::vector<std::string> commands;
};

Settings parse_arguments(const std::vector<std::string>& arguments) {
  Settings settings;
  bool in_command = false;
  for (const std::string_view argument : arguments) {
    const std::string_view name = argument.substr(0, argument.find('='));
    const std::string_view value = argument.substr(std::min(name.size() + 1, argument.size()));
    const auto number = [&] {
      int result = 0;
      const auto [end, failure] = std::from_chars(value.begin(), value.end(), result);
      if (failure != std::errc() || end != value.end() || result < 0)
        throw Error(fmt::format("{} needs a number, not '{}'", name, value));
      return result;
    };
    if (name == "--pid") {
      settings.pid = number();
    } else if (name == "--vgdb-prefix") {
      settings.prefix = value;
    } else if (name == "--wait") {
      settings.wait_seconds = number();
    } else if (name == "--cmd-time-out") {
      settings.timeout_seconds = number();
    } else if (name == "--max-invoke-ms") {
      number();
    } else if (argument == "-c") {
      in_command = false;
    } else if (in_command) {
      settings.commands.back() += fmt::format(" {}", argument);
    } else if (argument == "-l") {
      settings.list = true;
    } else if (argument == "-h" || argument == "--help") {
      settings.help = true;
    } else if (argument.starts_with('-')) {
      throw Error(fmt::format("{} is not supported: see vgdb --help", name));
    } else {
      settings.commands.emplace_back(argument);
      in_command = true;
    }
  }
  return settings;
}

std::string describe_process(int pid) {
  return fmt::format("use --pid={} for {}\n", pid, command_line_of(pid));
}

int choose_process(const Settings& settings) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(settings.wait_seconds);
  for (;; usleep(20'000)) {
    std::vector<int> pids = listening_processes(settings.prefix);
    std::erase_if(pids, [&](int pid) { return settings.pid != 0 && pid != settings.pid; });
    if (pids.size() == 1) return pids.front();
    std::string choices;
    for (const int pid : pids) choices += describe_process(pid);
    if (!pids.empty())
      throw Error("more than one process runs under mylna:\n" + choices.substr(0, choices.size() - 1));
    if (std::chrono::steady_clock::now() < deadline) continue;
    throw Error(fmt::format("no process {}of this user's runs under mylna with --vgdb=yes",
                            settings.pid != 0 ? fmt::format("{} ", settings.pid) : ""));
  }
}

bool copy_some(int from, int to, bool* saw_interrupt = nullptr) {
  std::array<char, 65536> piece;
  const ssize_t got = read(from, piece.data(), piece.size());
  for (ssize_t done = 0, now = 0; done < got; done += now) {
    if ((now = write(to, piece.data() + done, got - done)) < 0) return false;
  }
  if (saw_interrupt != nullptr)
    *saw_interrupt = got > 0 && std::memchr(piece.data(), kInterruptByte, got) != nullptr;
  return got > 0;
}

int relay(int pid, const Settings& settings) {
  const auto [socket, verdict] =
      greet(pid, settings.prefix, settings.timeout_seconds, std::string(kGdbGreeting));
  if (verdict != kAccepted) {
    fmt::print(stderr, "vgdb: process {} {}", pid, verdict == kRefused ? "refuses: " : "has ended\n");
    copy_some(socket, STDERR_FILENO);
    return 1;
  }
  fmt::print(stderr, "relaying data between gdb and process {}\n", pid);
  for (bool awaits_stop = false;;) {
    std::array<pollfd, 2> ends{{{socket, POLLIN}, {STDIN_FILENO, POLLIN}}};
    const int ready = poll(ends.data(), ends.size(), awaits_stop ? kKnockIntervalMs : -1);
    if (ready == 0) knock(pid);
    if (ready <= 0) continue;
    if (ends[0].revents != 0) {
      if (!copy_some(socket, STDOUT_FILENO)) return 0;
      awaits_stop = false;
      continue;
    }
    bool interrupts = false;
    const bool gdb_stays = copy_some(STDIN_FILENO, socket, &interrupts);
    if (!gdb_stays) shutdown(socket, SHUT_WR);
    if (interrupts || (!gdb_stays && poll(ends.data(), 1, 100) == 0)) knock(pid);
    if (!gdb_stays) return 0;
    awaits_stop = awaits_stop || interrupts;
  }
}

int run(const Settings& settings) {
  if (settings.help) return fmt::print("{}", kUsage), 0;
  if (settings.list) {
    for (const int pid : listening_processes(settings.prefix)) fmt::print("{}", describe_process(pid));
    return 0;
  }
  std::signal(SIGPIPE, SIG_IGN);
  const int pid = choose_process(settings);
  if (settings.commands.empty()) return relay(pid, settings);
  for (const std::string& command : settings.commands) {
    const auto [socket, verdict] =
        greet(pid, settings.prefix, settings.timeout_seconds, std::string(kCommandGreeting) + command);
    if (verdict == 0 && !command.starts_with("v.k"))
      throw Error(fmt::format("process {} ended before it answered", pid));
    while (copy_some(socket, verdict == kAccepted ? STDOUT_FILENO : STDERR_FILENO)) {
    }
    close(socket);
    if (verdict == kRefused) return 1;
  }
  return 0;
}

}  // namespace
}  // namespace mylna::gdbserver

int main(int argc, char** argv) {
  using namespace mylna::gdbserver;
  return mylna::run_main("vgdb", [&] { return run(parse_arguments(mylna::arguments_of(argc, argv))); });
}
