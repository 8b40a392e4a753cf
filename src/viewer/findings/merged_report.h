#pragma once

#include <string>
#include <vector>

#include "findings/document.h"

namespace mylna::findings {

// One finding for all the times that it was met. Its stack is the part that they all share.
struct MergedFinding : Finding {
  std::vector<std::size_t> processes;  // in MergedReport::processes
  std::size_t compared_frames = 0;     // the start of the stack, which tells it from others
  std::vector<Facts> variants;         // the checkers differ in the width at which they copy memory
  bool below_helpers = false;   // in some report, the stand-in at the top had called functions of its own
  std::size_t also_hidden = 0;  // the other findings that no `suppression` can spare
};

// The findings of many processes, each once.
struct MergedReport {
  std::vector<std::string> processes;  // "./test 1 (pid 4242, test.xml)"
  std::vector<std::string> warnings;
  std::vector<MergedFinding>
      findings;  // errors in the order of their discovery, then leaks, the largest first
};

// Counts and leaked sizes add up. Addresses, process ids, build folders and the checker that wrote a document
// do not tell findings apart.
MergedReport merge_reports(std::vector<Document> documents);

// What a frame is called in every checker's report, and under every compiler flag.
std::string common_name(const Frame& frame);

// Gives each finding an entry that hides it in every process, and hides no other where stacks tell them
// apart.
void add_suppressions(MergedReport& report);

// In the manner of Memcheck's own text.
std::string report_text(const MergedReport& report);

}  // namespace mylna::findings
