#pragma once

#include "options/options.h"
#include "tool/helper.h"
#include "x86/cpu.h"

namespace mylna::runtime {

x86::CpuLevel cpu_level(const options::Options& options);

// The helper for instructions that cannot be copied. The site's data is the instruction.
void run_special_instruction(guest::Thread& thread, const tool::Site& site);

}  // namespace mylna::runtime
