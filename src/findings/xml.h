#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "findings/document.h"
#include "findings/suppression.h"

// Findings in Valgrind's XML, protocols 4 to 6.
namespace mylna::findings::xml {

// Well-formed whatever the bytes of `text`. The second is nothing for an empty text.
std::string element(int indent, std::string_view name, std::string_view text);
std::string optional_element(int indent, std::string_view name, std::string_view text);

// Where the finding's threads were made, which comes before its error, and once for each thread.
std::string announce_threads(const Finding& finding, std::set<unsigned>& announced);
// `entry` may be null.
std::string error(const Finding& finding, const Suppression* entry);
std::string client_message(const Thread& thread, std::string_view text, std::span<const Frame> frames);
std::string fatal_signal(const Death& death);

// A file may hold several documents, one after the other. Of one that breaks off, the findings so far are
// returned. `name` stands for the file in messages. Throws Error. It is in the library mylna_xml_reader.
std::vector<Document> read(std::string_view bytes, std::string_view name);

}  // namespace mylna::findings::xml
