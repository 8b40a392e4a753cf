// callgrind_control: sends monitor commands to the programs that run under --tool=callgrind.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <fstream>
#include <utility>

#include "base/error.h"
#include "cli/run_main.h"
#include "gdbserver/rendezvous.h"
#include "options/flag_parser.h"
#include "options/manual.h"

namespace mylna::gdbserver {
namespace {

struct Settings {
  std::string prefix;
  std::string command;
  std::optional<std::string> status;  // the arguments of that command
  bool shows_folder = false;
  options::Document document = options::Document::kNone;
  std::vector<std::string> processes;

  void send(std::string text) {
    if (!command.empty()) throw Error("only one of --dump, --zero, --instr and --kill can be given");
    command = std::move(text);
  }
  void show(std::string_view what) { status = status.value_or("") += what; }
};

using S = Settings&;
using V = const options::Value&;

constexpr options::RowOf<Settings> kRows[] = {
    {"-d, --dump[=<hint>]", "", "write the costs so far, and set them to zero",
     [](S s, V v) { s.send(fmt::format("dump {}", v.left_out ? "" : v.text)); }},
    {"-z, --zero", "", "set the costs to zero", [](S s, V) { s.send("zero"); }},
    {"-i, --instr=on|off", "", "switch instrumentation",
     [](S s, V v) { s.send(v.word_index() == 0 ? "instrumentation on" : "instrumentation off"); }},
    {"-k, --kill", "", "end the program", [](S s, V) { s.send("v.kill"); }},
    {"-s, --stat", "", "show the state of each thread", [](S s, V) { s.show(""); }},
    {"-b, --back", "", "show each thread's open calls", [](S s, V) { s.show(" stacks"); }},
    {"-e", "",
     "show each thread's costs, and with -b those of its open calls; a list such as Ir,Dr may follow",
     [](S s, V) { s.show(" costs"); }},
    {"-l, --long", "", "show the working directory too", [](S s, V) { s.shows_folder = true; }},
    {"--vgdb-prefix=<prefix>", "", "as given to mylna", [](S s, V v) { s.prefix = v.text; }},
};

std::vector<options::FlagGroup> flags(Settings* settings = nullptr) {
  return {group_of("Options", kRows, settings),
          group_of("About", options::kDocumentRows<Settings>, settings)};
}

options::Manual manual() {
  return {.name = "mylna-control",
          .summary = "observe and steer programs that run under mylna --tool=callgrind",
          .version = "callgrind_control of mylna-" MYLNA_VERSION,
          .synopses = {"[OPTION]... [PID|NAME]..."},
          .description =
              "Observes and steers programs that run under mylna --tool=callgrind: all of this user's,\n"
              "if none is named. With no option, it lists them. Its other name is callgrind_control.",
          .groups = flags(),
          .topics = {{"SEE ALSO", "mylna(1), mylna-vgdb(1)"}},
          .other_names = "callgrind_control",
          .operands = options::Manual::Operands::kWords};
}

bool is_event_list(std::string_view word) {
  constexpr std::array<std::string_view, 17> kEvents{
      "Ir", "Dr",  "Dw", "I1mr", "D1mr", "D1mw",     "ILmr",    "DLmr",      "DLmw",
      "Bc", "Bcm", "Bi", "Bim",  "Ge",   "sysCount", "sysTime", "sysCpuTime"};
  return word.find(',') != word.npos || std::find(kEvents.begin(), kEvents.end(), word) != kEvents.end();
}

Settings parse_arguments(options::FlagParser::Arguments rest) {
  Settings settings;
  const options::FlagParser parser(flags(&settings));
  for (bool events_may_follow = false; !rest.empty();) {
    if (options::FlagParser::is_flag(rest[0])) {
      events_may_follow = parser.read(rest).name() == "-e";
      continue;
    }
    if (std::exchange(events_may_follow, false) && is_event_list(rest[0])) {
      settings.show('=' + rest[0]);
    } else {
      settings.processes.push_back(rest[0]);
    }
    rest = rest.subspan(1);
  }
  return settings;
}

struct Answer {
  char verdict;
  std::string text;
};

Answer ask(int pid, const Settings& settings, const std::string& command, int timeout_seconds = 0) {
  const auto [socket, verdict] =
      greet(pid, settings.prefix, timeout_seconds, std::string(kCommandGreeting) + command);
  Answer answer{verdict};
  std::array<char, 4096> piece;
  for (ssize_t size = 0; (size = read(socket, piece.data(), piece.size())) > 0;)
    answer.text.append(piece.data(), size);
  close(socket);
  return answer;
}

bool is_named(int pid, const Settings& settings) {
  const std::string line = command_line_of(pid);
  const std::string_view program = std::string_view(line).substr(0, line.find(' '));
  return settings.processes.empty() ||
         std::any_of(settings.processes.begin(), settings.processes.end(), [&](std::string_view wanted) {
           return wanted == std::to_string(pid) || wanted == program ||
                  wanted == program.substr(program.rfind('/') + 1);
         });
}

bool is_stopped(int pid) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("State:")) return line.ends_with("(stopped)");
  }
  return false;
}

// No other tool knows the command.
bool runs_callgrind(int pid, const Settings& settings) {
  constexpr int kPatienceSeconds = 30;
  try {
    if (is_stopped(pid)) throw Error(fmt::format("process {} is stopped, and cannot answer", pid));
    return ask(pid, settings, "instrumentation", kPatienceSeconds).verdict == kAccepted;
  } catch (const Error& error) {
    fmt::print(stderr, "callgrind_control: {}\n", error.what());
    return false;
  }
}

bool control(int pid, const Settings& settings) {
  fmt::print("PID {}: {}\n", pid, command_line_of(pid));
  if (settings.shows_folder) {
    std::array<char, PATH_MAX> folder{};
    if (readlink(fmt::format("/proc/{}/cwd", pid).c_str(), folder.data(), folder.size() - 1) > 0)
      fmt::print("  Working directory: {}\n", folder.data());
  }
  for (const std::string& command : {settings.status ? "status" + *settings.status : "", settings.command}) {
    if (command.empty()) continue;
    const Answer answer = ask(pid, settings, command);
    if (answer.verdict != kAccepted && command != "v.kill") {
      fmt::print(stderr, "callgrind_control: {}",
                 answer.text.empty() ? "the process has ended\n" : answer.text);
      return false;
    }
    fmt::print("{}", command == settings.command ? "  OK.\n" : answer.text);
  }
  return true;
}

int run(const Settings& settings) {
  if (settings.document != options::Document::kNone)
    return fmt::print("{}", text_of(manual(), settings.document)), 0;
  std::signal(SIGPIPE, SIG_IGN);
  std::vector<int> pids = listening_processes(settings.prefix);
  std::erase_if(pids, [&](int pid) { return !is_named(pid, settings) || !runs_callgrind(pid, settings); });
  if (pids.empty()) {
    if (!settings.processes.empty())
      throw Error(
          fmt::format("no process '{}' runs under mylna --tool=callgrind", settings.processes.front()));
    fmt::print("No active callgrind runs detected.\n");
    return settings.command.empty() ? 0 : 1;
  }
  bool succeeded = true;
  for (const int pid : pids) succeeded &= control(pid, settings);
  return succeeded ? 0 : 1;
}

}  // namespace
}  // namespace mylna::gdbserver

int main(int argc, char** argv) {
  using namespace mylna::gdbserver;
  return mylna::run_main("callgrind_control",
                         [&] { return run(parse_arguments(mylna::arguments_of(argc, argv))); });
}
