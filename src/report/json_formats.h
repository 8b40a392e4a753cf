#pragma once

#include <span>
#include <string>
#include <string_view>

#include "report/finding.h"

// Whole documents; docs/output.md describes them.
namespace mylna::report {

struct JsonFormat {
  std::string_view name;
  // Unless `finished`, nothing before the list of findings depends on them or on the run's progress.
  std::string (*write)(const Run& run, std::span<const Finding* const> shown, bool finished);
  // What encloses that list, if it is not empty. Each holds a line break, so no string can.
  std::string_view list_start, list_end;
};

extern const JsonFormat kJsonFormat, kSarifFormat;

}  // namespace mylna::report
