#pragma once

#include "os/kernel.h"
#include "os/loader/program.h"
#include "x86/cpu.h"

namespace mylna::os {

// Does what execve does: maps the program and its stack, and sets the thread's registers. Throws Error.
void load_program(Thread& thread, const Program& program, std::span<const char* const> environment,
                  x86::CpuLevel cpu);

// Keeps the support object, which is loaded first, out of the program's way.
void reserve_addresses(const Program& program);
// For Process::load_support_object.
void load_support_object(const std::string& path);

// These two are in vdso.cpp.
// Maps the guest's vDSO and the engine's few guest instructions. Returns the vDSO's header, or 0.
Address map_vdso();
// What runs in place of an entry of the legacy vsyscall page, or 0 if `pc` is none.
Address vsyscall_stub(Address pc);

}  // namespace mylna::os
