#pragma once

namespace mylna::dhat {

enum class Mode { kHeap, kCopy, kAdHoc };

struct Settings {
  Mode mode = Mode::kHeap;
};

}  // namespace mylna::dhat
