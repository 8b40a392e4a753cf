#pragma once

#include <span>
#include <vector>

#include "profile/heap_profile.h"
#include "tool/process.h"
#include "toolkit/stacks/call_contexts.h"

namespace mylna::toolkit {

// The frames of each stack as labels such as "0x109208: make (demo.c:15)": the innermost first, inlined ones
// too, down to main. All addresses are looked up at once, which is much faster than one by one.
std::vector<std::vector<profile::LabelId>> label_stacks(const tool::Process& process,
                                                        const CallContexts& contexts,
                                                        std::span<const StackId> stacks,
                                                        profile::NameTable& labels);

}  // namespace mylna::toolkit
