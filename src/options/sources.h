#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "options/environment.h"

namespace mylna::options {

struct Argument {
  std::string text;
  std::string origin;  // "FILE:LINE" or a variable's name; empty for the command line
};

// Splits at white space outside quotes. A # at the start of a word begins a comment.
std::vector<std::string> split_words(std::string_view line);

// The options of ~/.valgrindrc, VALGRIND_OPTS and the .valgrindrc of `directory`, in that order.
std::vector<Argument> standing_arguments(const Environment& environment, const std::string& directory);

}  // namespace mylna::options
