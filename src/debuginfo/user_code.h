#pragma once

#include <string_view>

namespace mylna::debuginfo {

// Whether a frame is a library's rather than the user's own, from what is known of it; the rest is empty.
// Where `source` has its folder, that decides. Only a frame without one is judged by the names of its
// function and file.
bool is_library_code(std::string_view function, std::string_view source, std::string_view object);

}  // namespace mylna::debuginfo
