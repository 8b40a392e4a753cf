#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "base/address.h"

namespace mylna::os {

// What the kernel would run for a command.
struct Program {
  std::string named_path;              // the command's file: a script, perhaps
  std::string executable;              // an x86-64 ELF file that has been checked
  std::string interpreter;             // its dynamic linker, or empty
  std::vector<std::string> arguments;  // with those of #! lines
  Range load_range;                    // as linked
  bool is_relocatable = false;
  bool is_bare_script = false;  // it has no #! line, and goes to /bin/sh as a shell would send it
};

// Throws Error, with the exit status that a shell would give.
Program find_program(const std::vector<std::string>& command, std::optional<std::string_view> search_path);

}  // namespace mylna::os
