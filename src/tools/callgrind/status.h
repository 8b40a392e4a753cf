#pragma once

#include "tools/callgrind/dumper.h"

namespace mylna::callgrind {

// The answer to the monitor command `status`, with the world stopped. Throws Error for unknown arguments.
std::string status_text(Shared& shared, const Recorders& recorders, Dumper& dumper,
                        std::string_view arguments);

}  // namespace mylna::callgrind
