#pragma once

#include "tools/dhat/ledger.h"
#include "tools/dhat/settings.h"

namespace mylna::dhat {

// With the world stopped.
profile::DhatProfile build_profile(Mode mode, const toolkit::Allocator& allocator, const Ledger& ledger,
                                   const AccessCounts& counts);

// The totals, in Valgrind's words.
std::string summary_of(const profile::DhatProfile& profile);

}  // namespace mylna::dhat
