#pragma once

#include <string>
#include <string_view>

namespace mylna::debuginfo {

// The source-level form of a C++ or Rust (legacy or v0) symbol, keeping any @VERSION or @plt.
// Any other name comes back as it is.
std::string demangle(std::string_view linkage_name);

// `pkg__child__proc` becomes `pkg.child.proc`. C names can look the same, so this is only for symbols
// that are known to be Ada's.
std::string demangle_ada(std::string_view linkage_name);

// Folds a demangled name for display: `void std::vector<int, std::allocator<int> >::resize<long>(long)`
// becomes `std::vector<...>::resize<...>(...)`.
std::string shorten_name(std::string_view function);

}  // namespace mylna::debuginfo
