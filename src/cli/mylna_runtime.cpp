// The program that holds the guest. The launcher, mylna.c, starts it.

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "base/install_paths.h"
#include "base/own_limits.h"
#include "cli/broker_environment.h"
#include "cli/launch_protocol.h"
#include "cli/run_main.h"
#include "options/help.h"
#include "options/parser.h"
#include "os/tasks/exec.h"
#include "os/tasks/handover.h"
#include "runtime/runtime.h"
#include "tool/registry.h"

namespace mylna {
namespace {

struct Inheritance {
  std::vector<const char*> environment;  // ends with a null
  std::optional<std::string> exec_name;
  std::vector<std::string_view> handover;
};

Inheritance unwrap_launch() {
  if (const char* stack_limit = std::getenv(MYLNA_STACK_LIMIT_VARIABLE)) {
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = std::strtoull(stack_limit, nullptr, 10);
    setrlimit(RLIMIT_STACK, &limit);
  }
  Inheritance inherited;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view variable = *entry;
    if (!variable.starts_with(MYLNA_GUEST_PREFIX)) continue;
    variable.remove_prefix(std::strlen(MYLNA_GUEST_PREFIX));
    if (variable.starts_with(os::kExecNameVariable)) {
      inherited.exec_name = variable.substr(os::kExecNameVariable.size());
    } else if (os::is_handover_variable(variable)) {
      inherited.handover.push_back(variable);
    } else {
      inherited.environment.push_back(variable.data());
    }
  }
  inherited.environment.push_back(nullptr);
  return inherited;
}

int start(int argc, char** argv) {
  const Inheritance inherited = unwrap_launch();
  const options::Environment environment(inherited.environment.data());
  tool::register_all();
  options::Options options = options::parse(arguments_of(argc, argv), environment, argv[0]);
  if (options.action != options::Action::kRun) {
    fmt::print("{}", options::information(options, argv[0]));
    return 0;
  }
  if (options.tool == "sample") {
    const std::string sampler = libexec_path("mylna-sample");
    execve(sampler.c_str(), argv, const_cast<char* const*>(inherited.environment.data()));
    throw Error(fmt::format("cannot start {}: {}", sampler, std::strerror(errno)));
  }
  os::Program program = os::find_program(options.command, environment.get("PATH"));
  if (inherited.exec_name && program.executable == program.named_path)
    program.arguments.front() = *inherited.exec_name;
  libexec_path("");  // while /proc is sure to be there
  options::adapt_to_program(options, program.executable, program.executable != program.named_path);
  const tool::Registration& tool = tool::registered(options.tool);
  std::vector<const char*> variables(inherited.environment.begin(), inherited.environment.end() - 1);
  if (const char* usual =
          tool.default_variable != nullptr ? tool.default_variable(program.executable) : nullptr) {
    if (!environment.get(std::string_view(usual, std::strchr(usual, '=')))) variables.push_back(usual);
  }
  broker::the_broker().configure({.environment = broker_environment(options, variables),
                                  .output_prefixes = options::output_prefixes(options)});
  for (const std::string_view variable : inherited.handover) os::take_over(variable, options);
  reserve_descriptors();
  runtime::run(options, tool, program, variables);
}

}  // namespace
}  // namespace mylna

int main(int argc, char** argv) {
  return mylna::run_main("mylna", [&] { return mylna::start(argc, argv); });
}
