#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace mylna::sampler {

// The kernel's functions, in lines of "ADDRESS TYPE name [module]". Other lines are skipped.
class KernelSymbols {
 public:
  explicit KernelSymbols(std::string_view text);
  // From /proc/kallsyms, which takes some tens of milliseconds.
  static KernelSymbols of_running_kernel();
  // Whether that file shows this user the addresses, and not zeroes.
  static bool are_visible();

  std::string_view name_at(Address address) const;  // empty if there is none

 private:
  struct Symbol {
    Address start;
    std::string name;  // empty for data, which only ends the function before it
  };
  std::vector<Symbol> symbols_;  // ascending
};

}  // namespace mylna::sampler
