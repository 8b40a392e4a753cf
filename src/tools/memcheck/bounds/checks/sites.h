#pragma once

#include <functional>
#include <vector>

#include "ir/region.h"
#include "tools/memcheck/bounds/analysis/function_code.h"
#include "tools/memcheck/bounds/objects/checked_modules.h"

// Each rule looks at a function once, and lists the instructions that it wants code for. All of this runs
// under the translator's lock, and what it makes is never freed.
namespace mylna::memcheck::bounds {

struct Site {
  Address pc;
  std::function<void(ir::Region&, const x86::Instruction&)> add_code;
};

void plan_walks(const FunctionCode& function, CheckedModule& module, std::vector<Site>& sites);
void plan_plain_accesses(const FunctionCode& function, CheckedModule& module, std::vector<Site>& sites);
void plan_repeated_strings(const FunctionCode& function, std::vector<Site>& sites);
void plan_alloca_calls(const FunctionCode& function, std::vector<Site>& sites);
void plan_escapes(const FunctionCode& function, std::vector<Site>& sites);

inline x86::Access access_in(const x86::Instruction& instruction) {
  return x86::access_of(instruction, *instruction.memory_operand());
}

// An instruction may begin in the fast version and run again in the precise one, and its error counts once.
// Whether this is such a second time.
bool is_rerun(Address pc, Address address, tool::Version version);

// A word of thread-local storage, as emitted code reaches it.
inline ir::Value thread_word(const void* word) {
  const std::int64_t from_fs = address_of(word) - address_of(__builtin_thread_pointer());
  return ir::slot(ir::Space::kContext, from_fs - guest::Thread::context_offset());
}

}  // namespace mylna::memcheck::bounds
