#pragma once

// What Memcheck found, as read back from its XML or JSON reports.

#include <cstdint>
#include <string>
#include <vector>

namespace mylna::findings {

struct Frame {
  std::uint64_t address = 0;  // an inlined frame has that of its caller
  std::string function;
  std::string object;
  std::string file;  // with its folder
  std::uint64_t line = 0;
};

// A sentence, a stack, or a sentence that introduces a stack.
struct Section {
  std::string title;
  std::vector<Frame> frames;  // innermost first
};

struct Finding {
  std::string kind;  // as in Memcheck's XML: "InvalidRead", "Leak_DefinitelyLost"
  std::string what;
  std::uint64_t count = 1;
  std::uint64_t leaked_bytes = 0;
  std::uint64_t leaked_blocks = 0;
  std::vector<Section> sections{1};    // the first has no title, and is where it happened
  std::string suppression;             // empty if the report has none
  std::vector<std::size_t> processes;  // in MergedReport::processes

  bool is_leak() const { return kind.starts_with("Leak_"); }
  const std::vector<Frame>& stack() const { return sections.front().frames; }
};

struct ProcessReport {
  std::string file;
  std::uint64_t pid = 0;
  std::string command;
  bool complete = true;
  std::vector<Finding> findings;
};

// The position of the innermost frame in the user's own code; 0 if there is none.
std::size_t own_frame(const std::vector<Frame>& frames);

// Where the bad value or block came from, or failing that where the finding happened. Null without stacks.
const Frame* origin_of(const Finding& finding);

// The report's suppression, or one made from the stack; empty for a kind that cannot be suppressed.
std::string suppression_for(const Finding& finding);

}  // namespace mylna::findings
