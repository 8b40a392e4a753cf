#include "report/finding.h"

#include <fmt/core.h>

#include <csignal>
#include <cstring>

namespace mylna::report {
namespace {

struct FaultEvent {
  int signal;
  int code;
  std::string_view text;
};

constexpr FaultEvent kFaultEvents[] = {
    {SIGSEGV, SEGV_MAPERR, "Access not within mapped region"},
    {SIGSEGV, SEGV_ACCERR, "Bad permissions for mapped region"},
    {SIGSEGV, SI_KERNEL, "General Protection Fault"},
    {SIGILL, ILL_ILLOPC, "Illegal opcode"},
    {SIGILL, ILL_ILLOPN, "Illegal opcode"},  // the code that Linux gives to every undefined instruction
    {SIGILL, ILL_PRVOPC, "Privileged opcode"},
    {SIGFPE, FPE_INTDIV, "Integer divide by zero"},
    {SIGFPE, FPE_INTOVF, "Integer overflow"},
    {SIGFPE, FPE_FLTDIV, "FP divide by zero"},
    {SIGFPE, FPE_FLTOVF, "FP overflow"},
    {SIGFPE, FPE_FLTUND, "FP underflow"},
    {SIGFPE, FPE_FLTRES, "FP inexact"},
    {SIGFPE, FPE_FLTINV, "FP invalid operation"},
    {SIGBUS, BUS_ADRALN, "Invalid address alignment"},
    {SIGBUS, BUS_ADRERR, "Non-existent physical address"},
    {SIGBUS, BUS_OBJERR, "Hardware error"},
};

// Quoted so that the arguments can be told apart, and none can start a line of its own.
std::string command_line(const std::vector<std::string>& command) {
  std::string line = "Command:";
  for (const std::string& argument : command) {
    line += ' ';
    for (const char c : argument) {
      if (c == ' ' || c == '<' || c == '>' || c == '\\' || c == '\n') line += '\\';
      line += c == '\n' ? 'n' : c;
    }
  }
  return line;
}

}  // namespace

Death death_by(const FatalSignal& signal, Frames stack) {
  constexpr int kFirstRealTimeSignal = 32;
  const char* const name = sigabbrev_np(signal.number);
  Death death{.number = signal.number,
              .name = name != nullptr ? fmt::format("SIG{}", name)
                                      : fmt::format("SIGRT{}", signal.number - kFirstRealTimeSignal),
              .code = signal.code,
              .thread = signal.thread,
              .stack = std::move(stack)};
  for (const FaultEvent& known : kFaultEvents) {
    if (known.signal == signal.number && known.code == signal.code) death.event = known.text;
  }
  if (!death.event.empty() && signal.code != SI_KERNEL) death.address = signal.address;
  return death;
}

std::vector<const Finding*> Run::own_findings() const {
  std::vector<const Finding*> own;
  for (const Finding& finding : findings) {
    if (is_own(finding)) own.push_back(&finding);
  }
  return own;
}

std::vector<std::string> Run::banner() const {
  return {tool.title, "Using mylna-" MYLNA_VERSION "; rerun with -h for the options",
          command_line(options.command)};
}

}  // namespace mylna::report
