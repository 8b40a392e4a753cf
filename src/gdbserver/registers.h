#pragma once

#include <string>
#include <string_view>

#include "guest/thread.h"

// A stopped thread's registers, as gdb numbers and encodes them.
namespace mylna::gdbserver {

std::string target_description();
std::size_t register_count();
// In hexadecimal, or as x's if it is not to be had.
std::string read_register(guest::Thread& thread, std::size_t number);
bool write_register(guest::Thread& thread, std::size_t number, std::string_view bytes);

}  // namespace mylna::gdbserver
