#pragma once

#include <string>

// The files below /proc, for a process that may have changed its root or used up its descriptors.
namespace mylna {

// Call it while /proc can still be reached.
void hold_proc_folder();

// `name` is relative to /proc; most of `self` is empty once the first thread has ended, so use `thread-self`.
// They give -1 or an empty text, and set errno, on failure.
int open_in_proc(const std::string& name, int flags);
std::string read_link_in_proc(const std::string& name);

}  // namespace mylna
