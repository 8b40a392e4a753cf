#include "gdbserver/watchpoints.h"

#include <fmt/core.h>

#include <algorithm>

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

Range accessed_range(const guest::Thread& thread, const x86::Instruction& instruction,
                     const x86::Operand& operand) {
  const Address start = thread.address_of(instruction, operand);
  if (!instruction.is_string() || !instruction.repeated) return Range::sized(start, operand.size);
  const std::uint64_t bytes = thread.regs.gpr[x86::kRcx] * operand.size;
  const bool backward = (thread.regs.rflags & x86::kDirection) != 0;
  return Range::sized(backward ? start + operand.size - bytes : start, bytes);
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

std::optional<std::string> Watchpoints::touched_by(const guest::Thread& thread,
                                                   const x86::Instruction& instruction) const {
  if (instruction.mnemonic == ZYDIS_MNEMONIC_NOP) return std::nullopt;
  for (const x86::Operand& operand : instruction.operands()) {
    if (!operand.is_memory()) continue;
    const Range accessed = accessed_range(thread, instruction, operand);
    for (const Point& point : points_) {
      const bool wanted =
          point.kind == Kind::kAccess || (point.kind == Kind::kWrite ? operand.written : operand.read);
      if (wanted && !accessed.empty() && accessed.overlaps(point.range))
        return watch_fields(point.kind, std::max(accessed.start, point.range.start));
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
