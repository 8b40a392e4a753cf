// Relays between gdb and a program that runs under mylna, or sends that program monitor commands.

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "cli/run_main.h"
#include "gdbserver/rendezvous.h"
#include "options/flag_parser.h"
#include "options/manual.h"

namespace mylna::gdbserver {
namespace {

struct Settings {
  int pid = 0;
  std::string prefix;
  int wait_seconds = 0;
  int timeout_seconds = 0;
  bool list = false;
  options::Document document = options::Document::kNone;
  std::vector<std::string> commands;
  bool in_command = false;  // a further word belongs to the last of them
};

using S = Settings&;
using V = const options::Value&;

constexpr options::RowOf<Settings> kRows[] = {
    {"--pid=<number>", "", "the process, if there is more than one", [](S s, V v) { s.pid = v.integer(); }},
    {"--vgdb-prefix=<prefix>", "", "as given to mylna", [](S s, V v) { s.prefix = v.text; }},
    {"--wait=<seconds>", "0", "how long to wait for the process to appear",
     [](S s, V v) { s.wait_seconds = v.integer(); }},
    {"--cmd-time-out=<seconds>", "for ever", "how long to wait for it to answer",
     [](S s, V v) { s.timeout_seconds = v.integer(); }},
    {"--max-invoke-ms=<number>", "", "a blocked process is always reached", [](S, V v) { v.integer(); },
     options::State::kNoEffect},
    {"-c", "", "separates commands", [](S s, V) { s.in_command = false; }},
    {"-l", "", "list the processes that can be reached", [](S s, V) { s.list = true; }},
    {"--multi", "", "start the program under mylna, and then attach", nullptr, options::State::kRefused},
    {"--port=<number>", "", "gdb is relayed through a pipe only", nullptr, options::State::kRefused},
};

std::vector<options::FlagGroup> flags(Settings* settings = nullptr) {
  return {group_of("Options", kRows, settings),
          group_of("About", options::kDocumentRows<Settings>, settings)};
}

options::Manual manual() {
  return {
      .name = "mylna-vgdb",
      .summary = "reach a program that runs under mylna, with gdb or with monitor commands",
      .version = "vgdb of mylna-" MYLNA_VERSION,
      .synopses = {"[OPTION]... [[-c] COMMAND]..."},
      .description =
          "With no command, relays for gdb: target remote | mylna-vgdb\n\n"
          "Otherwise sends each monitor command and prints the answer; the command 'help' lists them.\n"
          "Only the user who runs the program can reach it. Its other name is vgdb.",
      .groups = flags(),
      .topics = {{"EXIT STATUS", "1 if the process cannot be reached or refuses a command, and otherwise 0."},
                 {"SEE ALSO", "mylna(1), gdb(1)"}},
      .operands = options::Manual::Operands::kWords,
      .words =
          "help status v.info v.set v.clo v.kill leak_check block_list who_points_at xb get_vbits "
          "make_memory check_memory xtmemory"};
}

// The words of a command may look like flags, as in `v.clo --leak-check=no`.
bool is_read_within_command(const options::Flag* flag) {
  return flag != nullptr && flag->state != options::State::kRefused &&
         (flag->takes_value() || flag->name() == "-c");
}

Settings parse_arguments(options::FlagParser::Arguments rest) {
  Settings settings;
  const options::FlagParser parser(flags(&settings));
  while (!rest.empty()) {
    if (settings.in_command ? is_read_within_command(parser.find(rest[0]))
                            : options::FlagParser::is_flag(rest[0])) {
      parser.read(rest);
      continue;
    }
    if (std::exchange(settings.in_command, true)) {
      settings.commands.back() += ' ' + rest[0];
    } else {
      settings.commands.push_back(rest[0]);
    }
    rest = rest.subspan(1);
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
  if (settings.document != options::Document::kNone)
    return fmt::print("{}", text_of(manual(), settings.document)), 0;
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
