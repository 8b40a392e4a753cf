#pragma once

#include <vector>

#include "profile/profile.h"

namespace mylna::profile {

// The file that each function belongs to, by FunctionId. Of inlined and sampled functions only the files of
// their lines are known, and an optimiser gives one function lines from several; these share one home.
std::vector<FileId> home_files(const Profile& profile);

}  // namespace mylna::profile
