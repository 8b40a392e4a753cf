#pragma once

#include "debuginfo/elf_image.h"
#include "guest/modules.h"
#include "guest/thread.h"

// Telling the code of a language's runtime from the program's own. Stripping removes none of the signs.
namespace mylna::memcheck {

// Whether what runtimes do on purpose goes unreported.
bool excuses_runtimes();

// Code that was made while the program ran.
bool is_generated(Address pc);

enum class RuntimeModule : std::uint8_t {
  kNone,
  kGo,         // C code may be linked into it
  kRuby,       // it scans saved registers and copies of stacks before it scans a stack
  kCollector,  // Boehm's, which scans all memory
};
void note_runtime_module(const guest::Module& module, const debuginfo::ElfImage& image);
void forget_runtime_module(const guest::Module& module);
RuntimeModule runtime_module_at(Address pc);

// What a thread in a Go module is running. It uses no library.
enum class GoCode : std::uint8_t { kForeign, kGoroutine, kRuntime };
GoCode go_code_of(const guest::Thread& thread);

}  // namespace mylna::memcheck
