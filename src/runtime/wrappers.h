#pragma once

#include "translate/translator.h"

namespace mylna::runtime {

// Looks through each module as it is loaded: for the _vgw and _vgr symbols by which valgrind.h wraps and
// replaces functions, for the functions that they name, and for those of --require-text-symbol.
void watch_module_symbols(translate::Translator& translator);

}  // namespace mylna::runtime
