#pragma once

#include <atomic>
#include <span>
#include <string>

#include "translate/translator.h"

// The gdb server. It has no thread: the guest thread that hears a knock, or meets a breakpoint, stops the
// world and answers.
namespace mylna::gdbserver {

// The program is loaded, and `thread` is at its first instruction.
void start(guest::Thread& thread, translate::Translator& translator,
           std::span<const char* const> environment);
void on_internal_failure();

inline std::atomic<bool> attached = false;
// For the dispatcher, while gdb is attached. False if the thread just goes on at its rip. Otherwise it
// goes on at its `resume`, or asks again if that is null.
bool steer(guest::Thread& thread);
// In the place of os::handle_syscall, while gdb is attached: stops at the calls that it catches.
void handle_syscall(guest::Thread& thread, Address next_pc);

// For the monitor commands.
enum class Output : std::uint8_t { kMixed, kGdb, kLog };
inline Output output = Output::kMixed;
std::string translation_statistics();
void before_kill();

}  // namespace mylna::gdbserver
