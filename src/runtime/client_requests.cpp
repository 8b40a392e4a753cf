#include "runtime/client_requests.h"

#include <fmt/core.h>

#include "base/error.h"
#include "gdbserver/monitor.h"
#include "guest/memory.h"
#include "guest/registered_stacks.h"
#include "os/signals/signals.h"
#include "report/error_switch.h"
#include "runtime/guest_printf.h"
#include "runtime/requested_calls.h"
#include "tool/registry.h"

namespace mylna::runtime {
namespace {

using guest::Thread;
using tool::ClientRequest;

// The codes of valgrind.h.
enum Request : std::uint64_t {
  kRunningOnValgrind = 0x1001,
  kDiscardTranslations,
  kReplacesMalloc,
  kGetToolName,
  kCallWithNoArgument = 0x1101,
  kCallWithThreeArguments = 0x1104,
  kCountErrors = 0x1201,
  kMonitorCommand,
  kChangeOption,
  kPrintf = 0x1403,
  kPrintfWithBacktrace,
  kRegisterStack = 0x1501,
  kDeregisterStack,
  kChangeStack,
  kSourceLocation = 0x1701,
  kDisableErrors = 0x1801,
};

// Cut to fit, and terminated.
void give_string(Address buffer, std::uint64_t room, std::string text) {
  if (room == 0) return;
  text.resize(std::min<std::uint64_t>(text.size(), room - 1));
  if (guest::copy_out(buffer, text.c_str(), text.size() + 1))
    os::tool().on_memory_written(Range::sized(buffer, text.size() + 1));
}

std::uint64_t give_tool_name(Address buffer, std::uint64_t room) {
  const std::string& name = os::process().options.tool;
  give_string(buffer, room, name);
  return name.size() + 1;
}

void give_source_location(Address pc, Address buffer) {
  constexpr std::uint64_t kRoom = 64;
  const auto module = os::process().modules.find(pc);
  const auto frame = module ? os::process().symbolizer.resolve(*module, pc).front() : debuginfo::Frame();
  give_string(buffer, kRoom, frame.line == 0 ? "" : fmt::format("{}:{}", frame.file, frame.line));
}

std::uint64_t print_message(Thread& thread, const ClientRequest& request) {
  const tool::Process& process = os::process();
  const std::string text = format_guest_text(request[1], request[2]);
  process.reporter.client_message(tool::Process::identify(thread), text,
                                  request[0] == kPrintf ? report::Stack() : process.stack_of(thread));
  return text.size();
}

std::uint64_t run_command(Thread& thread, Address command) {
  const guest::StoppedWorld stopped(os::process().world, thread);
  const auto answer = gdbserver::run_monitor_command(thread, guest::read_string(command).value_or(""));
  os::process().log.write(answer.text);
  return answer.understood ? 0 : 1;
}

void change_option(Thread& thread, Address argument) {
  const guest::StoppedWorld stopped(os::process().world, thread);
  try {
    os::process().change_option(guest::read_string(argument).value_or(""));
  } catch (const Error& error) {
    os::process().log.print(fmt::format("Warning: VALGRIND_CLO_CHANGE is ignored: {}", error.what()));
  }
}

// The program gives the lowest and the highest byte, in either order.
Range stack_between(Address first, Address second) {
  return {std::min(first, second), std::max(first, second) + 1};
}

// Nothing if the default result stands.
std::optional<std::uint64_t> serve(Thread& thread, const ClientRequest& request) {
  const tool::Process& process = os::process();
  switch (request[0]) {
    case kRunningOnValgrind: return 1;
    case kReplacesMalloc: return tool::registered(process.options.tool).replaces_malloc;
    case kGetToolName: return give_tool_name(request[1], request[2]);
    case kCountErrors: return process.reporter.counts().errors;
    case kMonitorCommand: return run_command(thread, request[1]);
    case kPrintf:
    case kPrintfWithBacktrace: return print_message(thread, request);
    case kRegisterStack: return guest::register_stack(stack_between(request[1], request[2]));
    case kDeregisterStack: guest::deregister_stack(request[1]); break;
    case kChangeStack:
      guest::change_registered_stack(request[1], stack_between(request[2], request[3]));
      break;
    case kDiscardTranslations: process.translations->invalidate(Range::sized(request[1], request[2])); break;
    case kChangeOption: change_option(thread, request[1]); break;
    case kSourceLocation: give_source_location(request[1], request[2]); break;
    case kDisableErrors:
      report::errors_disabled = std::max(report::errors_disabled + (request[1] == 1 ? 1 : -1), 0);
      break;
    default: return process.tool->on_client_request(thread, request);
  }
  return 0;
}

}  // namespace

void handle_client_request(Thread& thread, Address next_pc) {
  const ClientRequest request = guest::read<ClientRequest>(thread.gpr(x86::kRax)).value_or(ClientRequest{});
  if (request[0] >= kCallWithNoArgument && request[0] <= kCallWithThreeArguments) {
    thread.redirect(next_pc);
    return begin_requested_call(thread, request);
  }
  if (const auto result = serve(thread, request)) {
    thread.gpr(x86::kRdx) = *result;
    os::tool().on_register_written(thread, x86::kRdx);
  }
  thread.redirect(next_pc);
}

}  // namespace mylna::runtime
