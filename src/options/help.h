#pragma once

#include <string>
#include <string_view>

#include "options/manual.h"
#include "options/options.h"

// The texts that are made from the table of options.
namespace mylna::options {

// The release of Valgrind whose interface mylna follows.
inline constexpr std::string_view kValgrindVersion = "3.27.1";

// What --help, --version and their kin print. `program` is argv[0]: the name `valgrind` changes the version.
std::string information(const Options& options, std::string_view program);

Manual mylna_manual();
std::string markdown_reference();

}  // namespace mylna::options
