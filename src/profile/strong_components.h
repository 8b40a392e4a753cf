#pragma once

#include <cstdint>
#include <vector>

namespace mylna::profile {

// The strongly connected components of a graph that have two or more members.
std::vector<std::vector<std::uint32_t>> strong_components(
    const std::vector<std::vector<std::uint32_t>>& successors);

}  // namespace mylna::profile
