#pragma once

#include <string>
#include <string_view>

namespace mylna {

// The path of a file in libexec/mylna, found from the running program, which lies in that folder or in bin.
// The build tree has the same shape as an installation.
std::string libexec_path(std::string_view name);

}  // namespace mylna
