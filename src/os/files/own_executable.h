#pragma once

#include "os/files/open_request.h"

// The kernel takes the runtime for the process's executable. These treat the program's file as it would.
namespace mylna::os {

void note_executable(int fd);
// A link like /proc/self/exe, which leads to the file even if it has been renamed or deleted.
std::string executable_link();
// Its own path if that still leads to it, and otherwise that link.
std::string executable_path();

// Nothing unless the call would write to the file, which fails with ETXTBSY.
std::optional<long> refuse_writing_executable(Thread& thread, const OpenRequest& request);
long truncate_file(Thread& thread, const Call& call);

}  // namespace mylna::os
