#pragma once

#include "findings/finding.h"
#include "findings/suppression.h"

namespace mylna::findings {

inline constexpr std::size_t kMostPortableFrames = 24;  // the most that every release of Valgrind reads

// For --gen-suppressions: every frame, under names that Valgrind matches too.
Suppression exact_suppression(const Finding& finding, std::span<const Frame> frames);

// The fewest frames that still pin down the place in the user's code, and that optimisation leaves alone.
Suppression short_suppression(const Finding& finding);

// One line for a frame, free of versions, hashes and folders.
FramePattern lasting_pattern(const Frame& frame);
// Whether that says too little: an inlined function is matched without its scope, and every lambda is an
// operator().
bool is_anonymous(const Frame& frame);
// One that holds for this line of source only. The frame must have one.
FramePattern line_pattern(const Frame& frame);

}  // namespace mylna::findings
