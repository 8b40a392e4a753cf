#pragma once

#include <memory>

#include "sampler/recording.h"
#include "sampler/source.h"
#include "sampler/target.h"

namespace mylna::sampler {

// Just off a round number, so that samples do not fall into step with the program's own timers.
inline constexpr unsigned kDefaultPerfRate = 499;

// Samples CPU time with perf_event_open. Throws Error, with the cause, where that is not possible.
std::unique_ptr<Source> start_perf_source(Target& target, Recording& recording, unsigned rate);

}  // namespace mylna::sampler
