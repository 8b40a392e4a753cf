#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "report/finding.h"

// The pieces of a document in Valgrind's XML protocol.
namespace mylna::report::xml {

std::string head(const Run& run);
std::string status(std::string_view state, std::string_view time);
// `announced` has the threads whose creation the document has told.
std::string error(const Finding& finding, const options::Options& options, std::set<unsigned>& announced);
std::string client_message(const Thread& thread, std::string_view text, std::span<const Frame> frames,
                           const options::Options& options);
std::string fatal_signal(Death death, const options::Options& options);
std::string tail(const Run& run);

}  // namespace mylna::report::xml
