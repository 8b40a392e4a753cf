#pragma once

#include <string_view>
#include <vector>

#include "debuginfo/elf_image.h"

namespace mylna::debuginfo {

struct PltStub {
  Range range;              // unbiased
  std::string_view target;  // empty if the target is an indirect function of this file
  Address resolver = 0;     // of that indirect function
};

// The stubs that GNU ld, gold, lld and mold make, with or without branch tracking.
std::vector<PltStub> find_plt_stubs(const ElfImage& image);

}  // namespace mylna::debuginfo
