#pragma once

#include <string>
#include <vector>

#include "profile/profile.h"
#include "tool/process.h"

namespace mylna::memcheck {

// What --xtree-leak and --xtree-memory write: figures by call stack, as a Callgrind file.
class StackTree {
 public:
  StackTree(const tool::Process& process, std::vector<profile::Event> events);

  void add(const report::Stack& stack, profile::CostSpan costs);
  // Returns a line that says where it is, or why it is not.
  std::string write(std::string_view title, const options::FilePattern& file);

 private:
  const tool::Process& process_;
  profile::Profile profile_;
};

}  // namespace mylna::memcheck
