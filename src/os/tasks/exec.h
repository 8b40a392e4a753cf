#pragma once

#include "os/kernel.h"

namespace mylna::os {

// The launcher passes argv[0] of a traced exec in this variable, which the guest does not see.
inline constexpr std::string_view kExecNameVariable = "MYLNA_EXEC_NAME=";

// execve and execveat. The new program runs natively, unless --trace-children follows it.
long execute(Thread& thread, const Call& call);

}  // namespace mylna::os
