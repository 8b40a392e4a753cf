#pragma once

#include <optional>
#include <string>
#include <vector>

#include "guest/thread.h"

namespace mylna::gdbserver {

// They change only while the world is stopped.
class Watchpoints {
 public:
  enum class Kind : std::uint8_t { kWrite, kRead, kAccess };

  void add(Kind kind, Range range) { points_.push_back({kind, range}); }
  void remove(Kind kind, Range range);
  void clear() { points_.clear(); }
  bool empty() const { return points_.empty(); }
  // Before the program goes on.
  void remember_contents();

  // The fields of the stop reply, if the instruction that the thread is about to run touches one.
  std::optional<std::string> touched_by(guest::Thread& thread, const x86::Instruction& instruction) const;
  // The same for writes that no instruction made, such as those of a replaced function.
  std::optional<std::string> changed() const;

 private:
  struct Point {
    Kind kind;
    Range range;
    std::string contents;
  };
  std::vector<Point> points_;
};

}  // namespace mylna::gdbserver
