#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "options/environment.h"
#include "options/options.h"

namespace mylna::options {

// Reads the standing options and then `arguments`, which are argv without its first. Throws Error.
// If the action of the result is not kRun, print information() of help.h and exit with 0.
// `program` is argv[0]: the name `valgrind` keeps Valgrind's defaults.
Options parse(const std::vector<std::string>& arguments, const Environment& environment,
              std::string_view program = "mylna");

// Applies one of the options that may change while the program runs. Throws Error.
void change(Options& options, std::string_view argument);

// Whether an exec of `path` with `argv` is to run under mylna too.
bool follows_exec(const Options& options, std::string_view path, const std::vector<std::string>& argv);

// The options, without a command, that make such a child behave as its parent.
std::vector<std::string> child_arguments(const Options& options);

// Whether follows_exec() can be true in this process.
bool may_follow_exec(const Options& options);

// Settles what depends on the ELF file that runs. `is_script`: a #! line led to it.
void adapt_to_program(Options& options, std::string_view executable, bool is_script);

// Each output's path starts with one of these, in every process.
std::vector<std::string> output_prefixes(Options& options);

}  // namespace mylna::options
