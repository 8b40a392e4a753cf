#pragma once

namespace mylna::helgrind {

struct Settings {
  bool free_is_write = true;
  bool tracks_lock_order = true;
  bool shows_history = true;
  bool checks_stacks = true;
  bool checks_signallers = false;
  unsigned history_frames = 16;
};

}  // namespace mylna::helgrind
