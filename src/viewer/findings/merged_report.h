#pragma once

#include <string>
#include <vector>

#include "viewer/findings/finding.h"

namespace mylna::findings {

// The findings of many processes, each once.
struct MergedReport {
  std::vector<std::string> processes;  // "./test 1 (pid 4242, test.xml)"
  std::vector<std::string> warnings;
  std::vector<Finding> findings;  // errors in the order of their discovery, then leaks, the largest first
};

// Counts and leaked sizes add up. Addresses, process ids and build folders do not tell findings apart.
MergedReport merge_reports(std::vector<ProcessReport> reports);

// In the manner of Memcheck's own text.
std::string report_text(const MergedReport& report);

}  // namespace mylna::findings
