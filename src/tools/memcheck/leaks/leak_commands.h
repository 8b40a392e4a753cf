#pragma once

#include <array>
#include <string>

#include "guest/thread.h"
#include "tool/command_words.h"

// Leak searches in mid-run, for client requests and monitor commands. The latter have stopped the world.
namespace mylna::memcheck {

// `change` is memcheck.h's number for all, added, changed or new records.
void check_leaks_on_request(guest::Thread& thread, bool summary_only, std::uint64_t change);
// Lost, possibly lost, reachable and suppressed, in the last such search.
std::array<std::uint64_t, 4> last_leak_counts(bool of_blocks);

std::string leak_check_command(guest::Thread& thread, tool::CommandWords& words);
std::string block_list_command(tool::CommandWords& words);
std::string who_points_at_command(guest::Thread& thread, Range range);

}  // namespace mylna::memcheck
