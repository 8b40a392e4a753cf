#include "tools/memcheck/rules/harmless_branches.h"

#include <algorithm>
#include <vector>

#include "tools/memcheck/checker.h"
#include "tools/memcheck/rules/register_liveness.h"
#include "tools/memcheck/rules/speculation.h"
#include "tools/memcheck/shadow/register_shadow.h"

namespace mylna::memcheck {

namespace {

// What may differ between two paths.
void add_differences(const Speculation& a, const Speculation& b, RegisterSet& differences) {
  for (int index = 0; index < x86::kGprCount; ++index) {
    const bool is_new = ((a.written_gprs | b.written_gprs) >> index & 1) != 0;
    const std::uint64_t bits = (a.gpr[index].value ^ b.gpr[index].value) |
                               (all_if(is_new) & (a.gpr[index].undefined | b.gpr[index].undefined));
    for (int byte = 0; byte < 8; ++byte)
      differences.gpr_bytes[index] |= ((bits >> 8 * byte & 0xFF) != 0 ? 1 : 0) << byte;
  }
  const std::uint64_t others = a.written_others | b.written_others;
  differences.others |= others & ~slot_bit(kFlagsSlot);
  if ((others & slot_bit(kFlagsSlot)) != 0)
    differences.flags |=
        ((a.flags.value ^ b.flags.value) | a.flags.undefined | b.flags.undefined) & x86::kArithmeticFlags;
}

class BranchExplorer {
 public:
  BranchExplorer(guest::Thread& thread, const x86::Instruction& branch) : thread_(thread) {
    paths_.reserve(kMaxPaths);
    for (const Address side : {branch.target(), branch.next()}) {
      Path& path = paths_.emplace_back();
      path.states.reserve(kMaxSteps + 1);
      path.states.emplace_back(thread).pc = side;
    }
  }

  bool paths_agree() {
    for (int step = 0; step <= kMaxSteps; ++step) {
      for (const Speculation& candidate : paths_.front().states) {
        if (!is_new_meeting(candidate)) continue;
        // Without a guard it is the program's own test of an undefined value, however little comes of it.
        const bool guarded = std::ranges::any_of(
            paths_, [&](const Path& path) { return path.first_at(candidate)->consulted_defined_data; });
        if (!guarded) return false;
        if (agree_at(candidate)) return true;
      }
      if (!advance()) break;
    }
    return false;
  }

 private:
  static constexpr int kMaxSteps = 32;
  static constexpr std::size_t kMaxPaths = 12;

  struct Path {
    std::vector<Speculation> states;  // before each instruction
    bool blocked = false;

    const Speculation* first_at(const Speculation& place) const {
      const auto found = std::ranges::find_if(states, [&](const Speculation& each) {
        return each.pc == place.pc && each.gpr[x86::kRsp].value == place.gpr[x86::kRsp].value;
      });
      return found == states.end() ? nullptr : &*found;
    }
  };

  bool is_new_meeting(const Speculation& place) {
    if (std::ranges::find(meetings_, place.pc) != meetings_.end() ||
        !std::ranges::all_of(paths_, [&](const Path& path) { return path.first_at(place) != nullptr; }))
      return false;
    meetings_.push_back(place.pc);
    return true;
  }

  bool agree_at(const Speculation& place) const {
    RegisterSet differences;
    for (const Path& path : paths_) add_differences(place, *path.first_at(place), differences);
    const std::span<const guest::Frame> frames = thread_.calls.frames();
    return !may_be_read(differences, place.pc,
                        frames.first(frames.size() - std::min<std::size_t>(place.returns, frames.size())));
  }

  // One instruction on each path. Returns whether any has moved.
  bool advance() {
    bool moved = false;
    for (Path& path : std::span(paths_)) {
      x86::Instruction instruction;
      Speculation next = path.states.back();
      const auto outcome = !path.blocked && decode_ahead(next.pc, instruction)
                               ? next.step(instruction)
                               : Speculation::Outcome::kBlocked;
      const bool forks = outcome == Speculation::Outcome::kForks;
      path.blocked = outcome == Speculation::Outcome::kBlocked || (forks && paths_.size() == kMaxPaths);
      if (path.blocked) continue;
      moved = true;
      if (forks) {
        paths_.emplace_back(path).states.emplace_back(next).pc = instruction.target();
        next.pc = instruction.next();
      }
      path.states.push_back(next);
    }
    return moved;
  }

  guest::Thread& thread_;
  std::vector<Path> paths_;  // never reallocated
  std::vector<Address> meetings_;
};

}  // namespace

bool decides_nothing(const Checker& checker, guest::Thread& thread, const x86::Instruction& branch) {
  if (checker.options.show_harmless_branches || !checker.options.undef_value_errors) return false;
  thread.save_extended_state();
  if (!BranchExplorer(thread, branch).paths_agree()) return false;
  // Our string functions test just what they were asked to.
  const auto module = checker.process.modules.find(branch.pc);
  return !module || module->role != guest::Module::Role::kOurs;
}

}  // namespace mylna::memcheck
