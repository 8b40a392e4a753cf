#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "guest/thread.h"

namespace mylna::memcheck {

// As Tool::on_monitor_command. Throws Error for a command of Memcheck's that is malformed.
std::optional<std::string> answer_monitor_command(guest::Thread& thread, std::string_view command);

// The lines "Address ... is ...", with their stacks.
std::string address_description(guest::Thread& thread, Address address);

}  // namespace mylna::memcheck
