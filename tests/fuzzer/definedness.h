#pragma once

#include "form.h"

// Memcheck's rules against the processor: what changes with the undefined input bits must be marked
// undefined.
namespace mylna::fuzzer {

struct Verdict {
  State input, input_bits;
  State output, output_bits;
  State changed;         // the output bits that some other value of the undefined inputs changed
  std::string failure;   // empty if there is none
  int marked, needless;  // the undefined output bits, and those of them that never changed
};

// Makes some bits of `input` undefined. Gives nothing if the case faults.
std::optional<Verdict> check_definedness(const Form& form, const State& input, Random& random);

}  // namespace mylna::fuzzer
