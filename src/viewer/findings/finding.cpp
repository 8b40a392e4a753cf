#include "viewer/findings/finding.h"

#include <algorithm>

#include "profile/heap_sites.h"

namespace mylna::findings {
namespace {

bool is_own_code(const Frame& frame) {
  return !profile::base_name(frame.object).starts_with("vgpreload_") &&
         !profile::is_library_frame({.function = frame.function, .file = frame.file, .object = frame.object});
}

}  // namespace

std::size_t own_frame(const std::vector<Frame>& frames) {
  // A frame with a line tells more, and replaced functions such as strlen have none.
  auto own = std::find_if(frames.begin(), frames.end(),
                          [](const Frame& frame) { return frame.line != 0 && is_own_code(frame); });
  if (own == frames.end()) own = std::find_if(frames.begin(), frames.end(), is_own_code);
  return own == frames.end() ? 0 : own - frames.begin();
}

const Frame* origin_of(const Finding& finding) {
  // Memcheck tells a story backwards: the access, the free, the allocation, the value's creation.
  const auto last = std::find_if(finding.sections.rbegin(), finding.sections.rend(),
                                 [](const Section& section) { return !section.frames.empty(); });
  return last == finding.sections.rend() ? nullptr : &last->frames[own_frame(last->frames)];
}

}  // namespace mylna::findings
