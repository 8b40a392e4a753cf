#pragma once

#include <string>
#include <vector>

#include "profile/heap_profile.h"
#include "tool/process.h"

namespace mylna::toolkit {

// What --xtree-leak and --xtree-memory write: figures by call stack, as a Callgrind file, or in Massif's
// format if the file's name ends in .ms.
class StackTree {
 public:
  StackTree(const tool::Process& process, std::vector<profile::Event> events);

  void add(const report::Stack& stack, profile::CostSpan costs);
  // Returns a line that says where it is, or why it is not.
  std::string write(std::string_view title, const options::FilePattern& file);

 private:
  std::string massif_text();

  const tool::Process& process_;
  profile::Profile profile_;
  profile::HeapProfile heap_;
  std::vector<std::pair<std::vector<profile::LabelId>, profile::Costs>> labelled_;
};

}  // namespace mylna::toolkit
