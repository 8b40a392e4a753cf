#pragma once

#include <memory>

#include "sampler/recording.h"
#include "sampler/source.h"
#include "sampler/target.h"

namespace mylna::sampler {

inline constexpr unsigned kDefaultPtraceRate = 199;

// Samples by stopping threads for a moment. Throws Error if the target may not be traced.
// The tracees are let go when the calling thread ends: unlike PTRACE_DETACH, that disturbs no sleeper.
std::unique_ptr<Source> start_ptrace_source(Target& target, Recording& recording, unsigned rate,
                                            bool wall_clock);

}  // namespace mylna::sampler
