#pragma once

#include <string_view>
#include <vector>

#include "findings/document.h"

namespace mylna::findings {

// Whether the bytes begin like XML or JSON, which no profile does.
bool is_report(std::string_view bytes);

// Either of them. `name` stands for the file in messages; a bad file throws Error.
std::vector<Document> parse_report(std::string_view bytes, std::string_view name);

}  // namespace mylna::findings
