#include "gdbserver/watchpoints.h"

#include <fmt/core.h>

#include <algorithm>

#include "guest/accessed_memory.h"
#include "guest/memory.h"

namespace mylna::gdbserver {
namespace {

std::string watch_fields(Watchpoints::Kind kind, Address address) {
  constexpr std::array kNames{"watch", "rwatch", "awatch"};
  return fmt::format("{}:{:x};", kNames[static_cast<int>(kind)], address);
}

std::string contents_of(Range range) {
  std::string bytes(std::min(range.size(), 64 * kKiB), 0);
  return guest::copy_in(bytes.data(), range.start, bytes.size()) ? bytes : std::string();
}

}  // namespace

void Watchpoints::remove(Kind kind, Range range) {
  const auto found = std::find_if(points_.begin(), points_.end(), [&](const Point& point) {
    return point.kind == kind && point.range == range;
  });
  if (found != points_.end()) points_.erase(found);
}

void Watchpoints::remember_contents() {
  for (Point& point : points_) point.contents = contents_of(point.range);
}

std::optional<std::string> Watchpoints::touched_by(guest::Thread& thread,
                                                   const x86::Instruction& instruction) const {
  for (const x86::Access& access : x86::Accesses(instruction)) {
    if (access.shape == x86::Access::Shape::kStackSlot) continue;
    for (const Range accessed : guest::AccessedRanges(thread, instruction, access)) {
      for (const Point& point : points_) {
        const bool wanted =
            point.kind == Kind::kAccess || (point.kind == Kind::kWrite ? access.writes() : access.reads());
        if (wanted && accessed.overlaps(point.range))
          return watch_fields(point.kind, std::max(accessed.start, point.range.start));
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> Watchpoints::changed() const {
  for (const Point& point : points_) {
    if (point.kind != Kind::kRead && contents_of(point.range) != point.contents)
      return watch_fields(point.kind, point.range.start);
  }
  return std::nullopt;
}

}  // namespace mylna::gdbserver
