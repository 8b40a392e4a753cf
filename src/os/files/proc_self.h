#pragma once

#include <optional>
#include <string_view>

#include "os/kernel.h"

// Makes /proc/self describe the guest and not the runtime.
namespace mylna::os {

// Nothing unless the call opens a file, or is about exe, maps, smaps or mem there.
std::optional<long> access_proc_self(Thread& thread, const Call& call);
bool names_own_executable(std::string_view path);
std::string path_of_descriptor(int fd);

// For cmdline, environ, auxv and comm. A kernel that refuses leaves the runtime's.
void present_process(Range arguments, Range environment, Range auxv, Address initial_sp,
                     const std::string& path);

}  // namespace mylna::os
