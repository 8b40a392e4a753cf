#pragma once

// A line that is drawn on a terminal and taken back. All of this is safe in a signal handler.
namespace mylna {

inline constexpr char kEraseLine[] = "\r\033[K";

// Whether another program may write to the terminal unseen: the shell, a sibling under make, or the rest of a
// pipeline.
bool shares_terminal(int terminal);

}  // namespace mylna
