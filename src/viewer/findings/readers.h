#pragma once

// Reading Memcheck's reports. `name` stands for the file in messages; a bad file throws Error.

#include <string_view>
#include <vector>

#include "viewer/findings/finding.h"

namespace mylna::findings {

// Whether the bytes begin like XML or JSON, which no profile does.
bool is_report(std::string_view bytes);

// A file may hold the reports of several processes, one after the other. Where a process was killed before it
// finished its report, the findings so far are returned.
std::vector<ProcessReport> parse_report(std::string_view bytes, std::string_view name);
std::vector<ProcessReport> parse_xml_report(std::string_view bytes, std::string_view name);
std::vector<ProcessReport> parse_json_report(std::string_view bytes, std::string_view name);

// What the two readers share.
std::string path_in(const std::string& folder, const std::string& file);
Finding fatal_signal(std::uint64_t number, std::string_view name, std::string cause,
                     std::vector<Frame> stack);

}  // namespace mylna::findings
