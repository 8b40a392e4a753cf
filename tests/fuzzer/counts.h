#pragma once

#include <map>

#include "form.h"

// How often Callgrind must count each generated instruction. It collects only while `run_counted` runs.
namespace mylna::fuzzer {

class Counts {
 public:
  // Runs a case again whose `output` is known, and so its path.
  void run_counted(const Form& form, const State& input, const State& output);
  void print() const;

 private:
  std::map<std::uint64_t, std::uint64_t> by_address_;
};

}  // namespace mylna::fuzzer
