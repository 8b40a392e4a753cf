// callgrind_control: sends monitor commands to the programs that run under --tool=callgrind.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>

#include "base/error.h"
#include "cli/run_main.h"
#include "gdbserver/rendezvous.h"

namespace mylna::gdbserver {
namespace {

constexpr std::string_view kUsage = R"(Usage: callgrind_control [OPTION]... [PID|NAME]...
Observes and steers programs that run under mylna --tool=callgrind: all of this user's, if none is named.

  -d, --dump[=<hint>]      write the costs so far, and set them to zero
  -z, --zero               set the costs to zero
  -i, --instr=on|off       switch instrumentation
  -k, --kill               end the program
  -s, --stat               show the state of each thread
  -b, --back               show each thread's open calls
  -e [<event>,...]         show each thread's costs, and with -b those of its open calls
  -l, --long               show the working directory too
  --vgdb-prefix=<prefix>   as given to mylna
  -h, --help, --version
)";

struct Settings {
  std::string prefix;
  std::string command;
  std::optional<std::string> status;  // the arguments of that command
  bool shows_folder = false;
  std::string_view information;
  std::vector<std::string> processes;
};

bool is_event_list(std::string_view word) {
  constexpr std::array<std::string_view, 17> kEvents{
      "Ir", "Dr",  "Dw", "I1mr", "D1mr", "D1mw",     "ILmr",    "DLmr",      "DLmw",
      "Bc", "Bcm", "Bi", "Bim",  "Ge",   "sysCount", "sysTime", "sysCpuTime"};
  return word.find(',') != word.npos || std::find(kEvents.begin(), kEvents.end(), word) != kEvents.end();
}

Settings parse_arguments(const std::vector<std::string>& arguments) {
  Settings settings;
  const auto set_command = [&](std::string command) {
    if (!settings.command.empty()) throw Error("only one of --dump, --zero, --instr and --kill can be given");
    settings.command = std::move(command);
  };
  const auto show = [&](std::string_view what) { settings.status = settings.status.value_or("") += what; };
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string_view argument = *next++;
    const std::string_view name = argument.substr(0, argument.find('='));
    std::string_view value = argument.substr(std::min(name.size() + 1, argument.size()));
    const auto is = [name](std::string_view brief, std::string_view full) {
      return name == brief || name == full;
    };
    if (is("-d", "--dump")) {
      set_command(fmt::format("dump {}", value));
    } else if (is("-z", "--zero")) {
      set_command("zero");
    } else if (is("-k", "--kill")) {
      set_command("v.kill");
    } else if (is("-i", "--instr")) {
      if (value.empty() && next != arguments.end()) value = *next++;
      if (value != "on" && value != "off") throw Error(fmt::format("{} takes 'on' or 'off'", name));
      set_command(fmt::format("instrumentation {}", value));
    } else if (is("-s", "--stat")) {
      show("");
    } else if (is("-b", "--back")) {
      show(" stacks");
    } else if (name == "-e") {
      show(next != arguments.end() && is_event_list(*next) ? fmt::format(" costs={}", *next++) : " costs");
    } else if (is("-l", "--long")) {
      settings.shows_folder = true;
    } else if (name == "--vgdb-prefix") {
      settings.prefix = value;
    } else if (is("-h", "--help")) {
      settings.information = kUsage;
    } else if (name == "--version") {
      settings.information = "callgrind_control of mylna-" MYLNA_VERSION "\n";
    } else if (argument.starts_with('-')) {
      throw Error(fmt::format("{} is not supported: see callgrind_control --help", name));
    } else {
      settings.processes.emplace_back(argument);
    }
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

// No other tool knows the command.
bool runs_callgrind(int pid, const Settings& settings) {
  constexpr int kPatienceSeconds = 30;
  try {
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
  if (!settings.information.empty()) return fmt::print("{}", settings.information), 0;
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
