#pragma once

#include <string>
#include <string_view>

#include "guest/thread.h"

// Monitor commands, from gdb, from vgdb or from the program itself.
namespace mylna::gdbserver {

struct Answer {
  bool understood;
  std::string text;  // whole lines
};

// `thread` is the calling one, and has stopped the world.
Answer run_monitor_command(guest::Thread& thread, std::string_view command);

[[noreturn]] void kill_program(std::string_view at_whose_request);

}  // namespace mylna::gdbserver
