#pragma once

#include "base/text.h"
#include "broker/broker.h"
#include "options/options.h"

namespace mylna {

// The broker learns of debuginfod's servers from its environment alone, so that is where they are turned off.
inline std::vector<std::string> broker_environment(const options::Options& options,
                                                   std::span<const char* const> environment) {
  bool asks_servers = true;
  for (const std::string& argument : options.arguments) {
    if (equal_ignoring_case(argument, "--enable-debuginfod=no")) asks_servers = false;
    if (equal_ignoring_case(argument, "--enable-debuginfod=yes")) asks_servers = true;
  }
  std::vector<std::string> variables = broker::variables_for_broker(environment);
  if (!asks_servers)
    std::erase_if(variables, [](const std::string& each) { return each.starts_with("DEBUGINFOD_URLS="); });
  return variables;
}

}  // namespace mylna
