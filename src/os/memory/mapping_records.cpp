#include "os/memory/mapping_records.h"

#include <fmt/core.h>

#include <algorithm>

#include "debuginfo/mapped_file.h"
#include "guest/layout.h"
#include "os/memory/memory_advice.h"

namespace mylna::os {

namespace {

thread_local std::vector<Range> replaced_code;

}  // namespace

bool is_placeable(Address address, std::uint64_t size) {
  const Range ours = kernel().support_code;
  const bool is_ours = guest::in_guest_space(address, size) && ours.overlaps(Range::sized(address, size));
  if (guest::in_guest_space(address, size) && !is_ours) return true;
  static std::atomic<bool> warned;
  if (!warned.exchange(true) && address < 128 * kTiB) {
    process().log.info(
        fmt::format("Warning: a fixed mapping at {:#x} is refused: {}.", address,
                    is_ours ? fmt::format("mylna has code from {:#x} to {:#x}", ours.start, ours.end)
                            : fmt::format("the program's addresses end at {:#x}", guest::kGuestEnd)));
  }
  return false;
}

bool holds_code(Range range) {
  const auto mappings = process().space.within(range);
  return std::any_of(mappings.begin(), mappings.end(),
                     [](const guest::Mapping& each) { return each.allows(PROT_EXEC); });
}

bool is_relied_on(Range range) {
  return std::ranges::any_of(process().space.within(range), [](const guest::Mapping& each) {
    return each.allows(PROT_EXEC) || (each.path && each.allows(PROT_READ) && !each.allows(PROT_WRITE));
  });
}

void drop_code(Range range) {
  if (!is_relied_on(range)) return;
  invalidate_after_call(range);
  if (!holds_code(range)) return;
  for (const auto& module : process().modules.unload(range)) {
    kernel().on_module_unloaded(*module);
    tool().on_module_unloaded(*module);
    if (module->file != nullptr) module->file->unload();
  }
  process().translations->forget(range);
}

void invalidate_after_call(Range range) { replaced_code.push_back(range); }

void invalidate_replaced_code() {
  for (const Range range : replaced_code) process().translations->invalidate(range);
  replaced_code.clear();
}

void record_unmapping(Range range) {
  for (const guest::Mapping& old : process().space.within(range)) tool().on_unmapped(old.range);
  process().space.remove(range);
  forget_fork_advice(range);
}

void record_mapping(const guest::Mapping& mapping) {
  if (!process().space.is_free(mapping.range)) record_unmapping(mapping.range);
  process().space.add(mapping);
  tool().on_mapped(mapping);
}

}  // namespace mylna::os
