#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "broker/channel.h"

// The inside of mylna-broker.
namespace mylna::broker {

// Answers the next request of one client. False when the connection is over.
using Session = std::function<bool(const Channel&)>;

// Returns when no process of the run is left. Each client of Service::kSymbols is served by a child process,
// so that a crash or a long lookup affects no other, or else by this one if no process can be started.
void serve(const std::vector<std::string>& output_prefixes,
           const std::function<Session(std::string_view settings)>& begin_symbol_session);

}  // namespace mylna::broker
