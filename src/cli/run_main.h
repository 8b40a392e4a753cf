#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace mylna {

// Without the program's name, which a caller of execve may leave out.
inline std::vector<std::string> arguments_of(int argc, char** argv) {
  return {argv + std::min(argc, 1), argv + argc};
}

// Returns the exit status of `body`, or of its failure, which is printed behind the program's name.
template <class Body>
int run_main(std::string_view program, Body body) {
  try {
    return body();
  } catch (const Error& error) {
    fmt::print(stderr, "{}: {}\n", program, error.what());
    return error.exit_status();
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "{}: out of memory: see 'ulimit -v'\n", program);
    return 1;
  }
}

}  // namespace mylna
