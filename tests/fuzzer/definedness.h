#pragma once

#include "inputs.h"

// Memcheck's rules against the processor: what changes with the undefined input bits must be marked
// undefined.
namespace mylna::fuzzer {

struct Verdict {
  State input, input_bits;
  State output, output_bits;
  State changed;         // the output bits that some other value of the undefined inputs changed
  std::string failure;   // empty if there is none
  int marked, needless;  // the undefined output bits, and those of them that never changed
  int elements, idle;    // the elements with such bits, and those of them in which nothing ever changed
  int ignored;           // those of the idle that other values of the defined inputs do not wake either
};

struct Scrutiny {
  Origins* origins;
  const Inputs* inputs;  // if precision is to be measured
};

// Makes some bits of `input` undefined. Gives nothing if the case faults.
std::optional<Verdict> check_definedness(const Form& form, const State& input, Random& random,
                                         Scrutiny scrutiny);

}  // namespace mylna::fuzzer
