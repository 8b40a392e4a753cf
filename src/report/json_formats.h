#pragma once

#include <string>

#include "report/finding.h"

// Whole documents; docs/output.md describes them.
namespace mylna::report {

std::string json_document(const Run& run);
std::string sarif_document(const Run& run);

}  // namespace mylna::report
