#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "sampler/named_stacks.h"
#include "sampler/recording.h"

namespace mylna::sampler {

struct RunFacts {
  bool wall_clock = false;
  std::string executable;
  std::string method;
  std::chrono::nanoseconds period{1};
  std::chrono::system_clock::time_point start;
  std::chrono::nanoseconds duration{};
  std::vector<std::string> remarks;
  std::string ending;  // the line for one that was not normal
};

// How the samples were taken and what they lack, for the log and for the file.
std::vector<std::string> summary_lines(const Recording& recording, const RunFacts& facts);

std::string gzipped_pprof(const Recording& recording, const NamedStacks& names, const RunFacts& facts);

// The `count` most frequent stacks, one text each. Stacks with the same functions and lines are one.
std::vector<std::string> stack_shots(const Recording& recording, const NamedStacks& names, std::size_t count);

}  // namespace mylna::sampler
