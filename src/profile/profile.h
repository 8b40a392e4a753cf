#pragma once

// The model of call-graph profiles and stack samples: what a file says, before any analysis.
// call_graph.h and code_costs.h turn it into what a report shows.

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/address.h"
#include "profile/costs.h"
#include "profile/names.h"

namespace mylna::profile {

using ObjectId = std::uint32_t;  // in Profile::objects; 0 is unknown
using FileId = std::uint32_t;    // in Profile::files; 0 is unknown
using FunctionId = std::uint32_t;
using StackId = std::uint32_t;
inline constexpr std::uint32_t kNone = UINT32_MAX;
inline constexpr std::size_t kMaxEvents = 256;

struct Event {
  std::string name;         // "Ir", "samples", "cpu"
  std::string description;  // may be empty
  std::string unit;         // pprof's "count", "nanoseconds", "bytes"; empty in Callgrind files
};

struct ObjectInfo {
  std::string build_id;  // in hex; may be empty
  // Addresses are the ELF file's own virtual addresses, or, if this is set (pprof), offsets in that file.
  bool addresses_are_offsets = false;
};

struct Function {
  std::uint32_t name = 0;  // in Profile::names; with Callgrind's suffix for recursion, as in fib'2
  ObjectId object = 0;
  FileId file = 0;
  FunctionId host = kNone;  // an inlined function has an entry for each real function that it lies in

  bool inlined() const { return host != kNone; }
  bool operator==(const Function&) const = default;
};

struct Position {
  Address address = 0;  // in the function's object; 0 is unknown
  FileId file = 0;
  std::uint32_t line = 0;  // 0 is unknown

  bool operator==(const Position&) const = default;
};

// Several records may have one position; their costs add up.
struct SelfCost {
  FunctionId function = 0;
  Position position;
  CostRef costs;
};

struct Call {
  FunctionId caller = 0;
  FunctionId callee = 0;
  Position position;
  Position target;
  Cost count = 0;  // 0 if the call began before this part, and in samples
  CostRef costs;   // inclusive
};

struct Jump {
  FunctionId function = 0;
  FunctionId target_function = 0;
  Position position;
  Position target;
  Cost executed = 0;
  Cost taken = 0;
  bool conditional = false;
};

// Stacks form a tree, and a stack is named by its innermost frame. A caller's id is below its callee's.
// An inlined function is a frame, at the same address as its caller.
struct StackFrame {
  StackId caller = kNone;
  FunctionId function = 0;
  Position position;

  bool operator==(const StackFrame&) const = default;
};

struct Sample {
  StackId stack = 0;
  CostRef costs;
};

// One dump of one thread, or of all of a process's threads.
struct Part {
  std::int64_t pid = 0;     // 0 is unknown
  std::int64_t thread = 0;  // 0 is all threads
  std::int64_t number = 1;  // of the dump
  std::string thread_name;
  std::string command;
  std::vector<std::string> descriptions;  // "Trigger: Program termination"

  Costs totals;   // the sum of the self costs
  Costs summary;  // the total that the file's header states, which may be larger; empty if there is none
  std::vector<SelfCost> self_costs;
  std::vector<Call> calls;
  std::vector<Jump> jumps;
  std::vector<Sample> samples;  // where there are samples, the self costs and calls are derived from them
  CostPool pool;                // pool[record.costs] gives a record's costs

  void add_self_cost(FunctionId function, Position position, CostSpan costs);
};

enum class Format { kCallgrind, kCachegrind, kPprof };

class Profile {
 public:
  Format format = Format::kCallgrind;
  std::string creator;
  std::vector<std::string> notes;  // pprof's comments: the clock, lost samples, cut stacks
  std::vector<Event> events;
  std::size_t default_event = 0;
  bool has_addresses = false;

  NameTable objects;
  NameTable files;
  NameTable names;
  std::unordered_map<ObjectId, ObjectInfo> object_info;  // only of the objects that have any
  std::vector<Part> parts;

  FunctionId intern(const Function& function);
  FunctionId intern_function(std::string_view object, std::string_view file, std::string_view name);
  void redefine(FunctionId id, const Function& function);
  const std::vector<Function>& functions() const { return functions_; }
  std::string_view name_of(FunctionId function) const { return names[functions_[function].name]; }
  FunctionId real_function(FunctionId function) const {
    return functions_[function].inlined() ? functions_[function].host : function;
  }

  StackId intern(const StackFrame& frame);
  const std::vector<StackFrame>& stacks() const { return stacks_; }

  bool sampled() const { return format == Format::kPprof; }
  std::size_t find_event(std::string_view name) const;  // kNone if there is no such event
  Costs totals() const;                                 // one for each event

 private:
  std::vector<Function> functions_;
  std::unordered_map<Function, FunctionId, BytesHash> function_ids_;
  std::vector<StackFrame> stacks_;
  std::unordered_map<StackFrame, StackId, BytesHash> stack_ids_;
};

// Appends the parts of `other`, matching events by name. Throws Error if the two have no event in common,
// or if only one holds samples.
void merge(Profile& into, Profile other);

}  // namespace mylna::profile
