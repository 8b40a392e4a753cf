#pragma once

#include "form.h"

namespace mylna::fuzzer {

class Inputs {
 public:
  explicit Inputs(std::uint64_t seed);
  // Fills all of `state`. The form then touches only the window, or faults on the page after it.
  void choose(const Form& form, Random& random, State& state) const;

 private:
  std::vector<std::uint64_t> pool_;
};

// The place of an access in the window.
std::int64_t window_offset(const Form& form, const Access& access, const Registers& registers);

}  // namespace mylna::fuzzer
