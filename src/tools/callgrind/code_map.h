#pragma once

// What all threads know of the guest's code. Nothing here is ever freed: costs outlive translations and
// modules.

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <unordered_map>
#include <utility>

#include "base/arena.h"
#include "guest/modules.h"
#include "tools/callgrind/function_bounds.h"
#include "tools/callgrind/settings.h"
#include "x86/instruction.h"

namespace mylna::callgrind {

// The index of a word in a plane of counters: see thread_area.h.
using Slot = std::uint32_t;

struct Run;
struct CallSite;

struct Function {
  const debuginfo::Module* module = nullptr;  // null for code outside any file
  Range range;
  Slot active = 0;  // in the first plane: how many of its calls are open
  unsigned levels = 1;
  unsigned callers = 0;
  bool is_plt = false;
  bool in_interpreter = false;
  bool skipped = false;
  bool toggles = false, dumps_before = false, dumps_after = false, zeroes_before = false;
  std::string name;  // only if an option names functions
  // Until it is entered in a second context, its code counts in the first plane, which needs no register.
  std::atomic<bool> has_contexts = false;
  std::atomic<bool> retranslated = false;

  // Its runs and sites, in lists by their place.
  struct Lists {
    const Run* runs;
    const CallSite* sites;
  };
  std::span<Lists> index;
};

// What a function without a symbol is called: its address in its file.
std::string nameless(const Function& function);

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash * 0x9E3779B97F4A7C15 + value) * 0xD6E8FEB86659FD93;
  return hash ^ hash >> 32;
}

// An instruction, and the events that each execution of it causes. A PLT stub's have the offset of its
// caller.
struct Step {
  std::uint16_t offset;
  std::uint8_t reads, writes;
  bool conditional : 1, indirect : 1, atomic : 1;
};

// A use of a cache. For data, `address` is added to a word of the trace.
struct Access {
  Address address;
  std::uint16_t size;
  std::uint8_t step;
  bool is_write;
};

// Instructions that run equally often, faults aside.
struct Run {
  enum class Ending : std::uint8_t { kPlain, kBranch, kJump, kIndirect, kRepeat };
  // After the run's own counter.
  static constexpr Slot kNotTaken = 1, kRepetitions = 1, kIterations = 2;
  // Each step has this many slots for what the simulator finds.
  static constexpr std::array kSimulated{kI1mr, kILmr, kD1mr, kDLmr, kD1mw, kDLmw, kBcm, kBim};
  // With detailed caches, these follow those of all steps.
  static constexpr std::array kDetailed{kILdmr, kDLdmr, kDLdmw, kAcCost1, kSpLoss1, kAcCost2, kSpLoss2};

  // The simulator adds all four at once, as one word.
  struct Sums {
    std::uint16_t instructions, reads, writes, atomics;
  };

  Address pc, last, end;
  Slot slot, simulated;
  Sums sums;
  Ending ending;
  std::span<const Access> fetches, accesses;
  std::span<const Step> steps;
  Function* function;
  Address target;          // of a direct branch
  std::uint64_t contents;  // a hash
  const Run *previous, *next_in_list;

  Slot detailed() const { return simulated + steps.size() * kSimulated.size(); }
};

// A place where control may pass to another function.
struct CallSite {
  Function* function;
  Address pc;
  Address return_address;  // 0 for a jump
  Address target;          // 0 if it is indirect, and none is expected
  // Direct: the Edge for an outermost call, and the one for a recursive call. Indirect: lists of Routes.
  Slot slot;
  std::uint8_t buckets;
  bool ends_binding;  // the dynamic linker's jump to the function that it has looked up
  bool is_indirect;
  const CallSite* next_in_list;
};

// Thread-safe.
class CodeMap {
 public:
  CodeMap(const Settings& settings, debuginfo::Symbolizer& symbolizer);

  void add_module(const guest::Module& module, const debuginfo::ElfImage& image);
  void remove_module(const guest::Module& module);
  std::uint64_t removals() const { return removals_; }

  Function& function_at(Address pc);
  // `stub` is the PLT stub that the last instruction goes through, if that is skipped.
  const Run& run(Function& function, std::span<const x86::Instruction> instructions,
                 std::span<const x86::Instruction> stub);
  const CallSite& site(CallSite wanted);

  const Arena& records() const { return records_; }
  // The others are reached through `previous`. With the world stopped.
  const Run* last_run() const { return last_run_; }
  // Whether a function that has run matches a pattern of the options. With the world stopped.
  bool has_run_match(const std::string& pattern) const;
  std::vector<const Function*> take_new_functions() { return std::exchange(new_functions_, {}); }

 private:
  struct Object {
    debuginfo::Module module;
    std::string identity;
    bool is_interpreter;
    FunctionBounds bounds;
    std::unordered_map<Address, Function> functions;
  };

  Function& anonymous_function(Address pc);
  void set_up(Function& function);
  void apply_patterns(Function& function);
  Slot take_slots(std::size_t count);

  const Settings& settings_;
  debuginfo::Symbolizer& symbolizer_;
  std::mutex mutex_;
  Arena records_{2 * kGiB};
  std::deque<Object> objects_;
  std::map<Address, Object*> loaded_;  // by their ends
  std::unordered_map<Address, Function> anonymous_;
  std::vector<const Function*> new_functions_;
  std::multimap<const std::string*, const Function*> matches_;  // by the pattern in the options
  const Run* last_run_ = nullptr;
  Slot next_slot_;
  std::atomic<std::uint64_t> removals_ = 0;
};

}  // namespace mylna::callgrind
