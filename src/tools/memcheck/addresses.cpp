#include "tools/memcheck/addresses.h"

#include "toolkit/errors/addresses.h"
#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/heap/client_blocks.h"

namespace mylna::memcheck {

std::vector<report::Note> describe_address(guest::Thread& thread, Address address) {
  if (auto notes = client_blocks().describe(address); !notes.empty()) return notes;
  auto notes = toolkit::describe_address(checker().allocator, thread, address, checker().options.keep_stacks);
  if (!checker().process.options.read_var_info) return notes;
  if (auto location = bounds::name_location(thread, address)) notes.push_back(std::move(*location));
  return notes;
}

}  // namespace mylna::memcheck
