#pragma once

#include "catalog.h"

namespace mylna::fuzzer {

// Only the extensions that are listed by name are ever generated.
bool is_fuzzed(ZydisISASet extension, Features features);

}  // namespace mylna::fuzzer
