#pragma once

#include <optional>

#include "os/kernel.h"

// Keeps names and outputs within reach of a guest that changes its user, root, namespaces or limits.
namespace mylna::os {

// Comes before each call of the guest's. The result, if the call has been dealt with.
std::optional<long> attend_to_confinement(Thread& thread, const Call& call);

// The guest's hard limits on descriptors and on the size of files are only recorded, so that the runtime can
// go past the soft ones. This makes them real, before an exec.
void enforce_hard_limits();

}  // namespace mylna::os
