#include "gdbserver/monitor.h"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/private_fd.h"
#include "base/text.h"
#include "gdbserver/inspection.h"
#include "gdbserver/server.h"
#include "os/files/proc_self.h"
#include "os/kernel.h"
#include "tool/command_words.h"

namespace mylna::gdbserver {
namespace {

using guest::Thread;
using tool::CommandWords;

constexpr std::string_view kCoreHelp = R"(general monitor commands:
  help                    : this list
  v.info status           : one line on how far the run has come
  v.info scheduler        : each thread's stack
  v.info n_errs_found [msg] : the number of errors so far
  v.info last_error       : the last error
  v.info location <addr>  : what lies at an address
  v.info open_fds         : the open descriptors
  v.info stats            : where mylna's own time has gone
  v.clo <option>...       : change options that --help-dyn-options lists
  v.set vgdb-error <n>    : wait for gdb from error <n> on
  v.set gdb_output | log_output | mixed_output : where errors and answers appear
  v.kill                  : end the program
)";

std::string as_lines(std::string text) {
  if (!text.empty() && text.back() != '\n') text += '\n';
  return text;
}

std::string status_line(Thread& thread) {
  const tool::Process& process = os::process();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const report::ErrorCounts counts = process.reporter.counts();
  const report::StackEntry place = process.stack_entry(thread.regs.rip);
  const std::string function =
      place.module ? process.symbolizer.resolve(*place.module, place.pc).front().function : "";
  return fmt::format(
      "elapsed {}, CPU {:.1f} s, peak memory {} MiB, threads: {}, errors: {} from {} contexts, in {}",
      process.log.elapsed(),
      usage.ru_utime.tv_sec + usage.ru_stime.tv_sec + (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6,
      with_commas(usage.ru_maxrss / kKiB), process.world.thread_count(), with_commas(counts.errors),
      counts.contexts, function.empty() ? fmt::format("{:#x}", place.pc) : function);
}

std::string thread_stacks() {
  std::string text;
  for (const Thread* thread : all_threads()) {
    text += fmt::format("Thread {}{}{} (lwpid {})\n{}", thread->number, thread->name.empty() ? "" : " ",
                        thread->name, thread->tid,
                        as_lines(os::process().reporter.format_stack(os::process().stack_of(*thread))));
  }
  return text;
}

std::string open_descriptors() {
  std::string text;
  DIR* folder = opendir("/proc/thread-self/fd");
  if (folder == nullptr) throw Error("/proc/thread-self/fd cannot be read");
  while (const dirent* entry = readdir(folder)) {
    const int fd = std::atoi(entry->d_name);
    if (entry->d_name[0] == '.' || fd == dirfd(folder) || PrivateFd::is_private(fd)) continue;
    text += fmt::format("Open file descriptor {}: {}\n", fd, os::path_of_descriptor(fd));
  }
  closedir(folder);
  return text;
}

std::string location(Thread& thread, Address address) {
  const tool::Process& process = os::process();
  if (auto known = process.tool->on_monitor_command(thread, fmt::format("v.info location {:#x}", address)))
    return *known;
  const auto mapping = process.space.find(address);
  if (!mapping) return fmt::format(" Address {:#x} is not mapped", address);
  const auto module = process.modules.find(address);
  if (const auto symbol = module ? process.symbolizer.data_symbol(*module, address) : std::nullopt)
    return fmt::format(" Address {:#x} is {} bytes inside data symbol \"{}\"", address, symbol->offset,
                       symbol->name);
  return fmt::format(" Address {:#x} is in {}", address,
                     mapping->path ? *mapping->path : "an anonymous mapping");
}

std::string information(Thread& thread, CommandWords& words) {
  tool::Process& process = os::process();
  const std::string_view topic = words.take_one_of(
      {"status", "scheduler", "n_errs_found", "last_error", "location", "open_fds", "stats"});
  if (topic == "status") return status_line(thread);
  if (topic == "scheduler") return thread_stacks();
  if (topic == "open_fds") return open_descriptors();
  if (topic == "location") return location(thread, words.take_number("address"));
  if (topic == "stats") return as_lines(translation_statistics()) + process.tool->statistics();
  if (topic == "last_error") {
    const std::string error = process.reporter.last_error();
    return error.empty() ? "No errors yet" : error;
  }
  const report::ErrorCounts counts = process.reporter.counts();
  std::string text = fmt::format("n_errs_found {} n_errs_shown {} (vgdb-error {})", counts.errors,
                                 counts.contexts, process.options.vgdb_error);
  while (!words.empty()) text += fmt::format(" {}", words.take());
  return text;
}

std::string change_setting(CommandWords& words) {
  const std::string_view setting =
      words.take_one_of({"vgdb-error", "gdb_output", "log_output", "mixed_output"});
  if (setting == "vgdb-error") {
    const std::uint64_t count = words.take_number("number of errors");
    return fmt::format("vgdb-error value changed from {} to {}",
                       std::exchange(os::process().options.vgdb_error, count), count);
  }
  output = setting == "gdb_output" ? Output::kGdb : setting == "log_output" ? Output::kLog : Output::kMixed;
  return fmt::format("errors will go to {}, and answers to {}",
                     output == Output::kGdb ? "the log and gdb" : "the log",
                     output == Output::kLog ? "the log" : "gdb");
}

std::string execute_command(Thread& thread, std::string_view command) {
  CommandWords words(command);
  const std::string_view name =
      words.empty() ? "help" : words.take_if({"help", "v.info", "v.set", "v.clo", "v.kill"});
  if (name == "help")
    return std::string(kCoreHelp) + os::tool().on_monitor_command(thread, name).value_or("");
  if (name == "v.info") return information(thread, words);
  if (name == "v.set") return change_setting(words);
  if (name == "v.kill") kill_program("a monitor command");
  if (name == "v.clo") {
    if (words.empty()) throw Error("v.clo needs an option: see --help-dyn-options");
    while (!words.empty()) os::process().change_option(words.take());
    return {};
  }
  if (auto answer = os::tool().on_monitor_command(thread, command)) return *answer;
  if (words.take_if({"status"}) == "status") return status_line(thread);
  throw Error(fmt::format("command '{}' not recognised: try 'help'", command));
}

}  // namespace

Answer run_monitor_command(Thread& thread, std::string_view command) {
  try {
    std::string text = as_lines(execute_command(thread, command));
    if (output != Output::kLog || text.empty()) return {true, std::move(text)};
    os::process().log.write(text);
    return {true, ""};
  } catch (const Error& error) {
    return {false, as_lines(error.what())};
  }
}

void kill_program(std::string_view at_whose_request) {
  os::process().log.print(fmt::format("The program is ended at the request of {}", at_whose_request));
  os::process().reporter.program_ended();
  os::process().reporter.finish();
  before_kill();
  _exit(1);
}

}  // namespace mylna::gdbserver
