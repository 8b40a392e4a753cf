#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "findings/document.h"

// The JSON of --json-file, which docs/output.md describes.
namespace mylna::findings {

std::string write_json(Document document);

// A file may hold several documents, one after the other. `name` stands for it in messages. Throws Error.
std::vector<Document> read_json(std::string_view bytes, std::string_view name);

}  // namespace mylna::findings
