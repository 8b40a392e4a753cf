#pragma once

#include "guest/thread.h"

namespace mylna::memcheck {

struct Checker;

// Compilers turn `valid && x == 7` into a test of `x` first. This follows both sides of such a branch on
// undefined flags, at the thread's rip, with the present values. It decides nothing if all paths meet with
// the same live registers, with no store, call or error on the way, and one of them has consulted a guard.
bool decides_nothing(const Checker& checker, guest::Thread& thread, const x86::Instruction& branch);

}  // namespace mylna::memcheck
