#include "tools/helgrind/memory/replaced_calls.h"

#include "toolkit/heap/allocator_front_end.h"
#include "tools/helgrind/memory/checks.h"

namespace mylna::helgrind {

void ReplacedCalls::on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image) {
  detector_.allocator.on_module_loaded(*this, module, image);
  strings_.on_module_loaded(module, image);
}

const Site& ReplacedCalls::site_at(Address pc, AccessKind kind) {
  std::atomic<const Site*>& recent =
      recent_sites_[(pc * 0x9E3779B97F4A7C15 >> 40 ^ kind) % recent_sites_.size()];
  const Site* site = recent.load(std::memory_order_acquire);
  if (site == nullptr || site->pc != pc || site->kind != kind) recent = site = &detector_.sites.at(pc, kind);
  return *site;
}

void ReplacedCalls::on_allocated(const Call& /*call*/, const toolkit::HeapBlock& block,
                                 std::uint64_t /*alignment*/) {
  forget_memory(detector_, block.range());
}

// Before the block is given up: afterwards another thread may have it.
void ReplacedCalls::check_pairing(const Call& call, const toolkit::HeapBlock& block) {
  if (!detector_.settings.free_is_write || !is_checked(call.thread)) return;
  check_release_of_memory(this_thread, block.range(), site_at(call.thread.regs.rip, kWrite),
                          this_thread.context());
}

void ReplacedCalls::on_resized(const Call& /*call*/, const toolkit::HeapBlock& old,
                               const toolkit::HeapBlock& block) {
  forget_memory(detector_, {block.start == old.start ? old.range().end : block.start, block.range().end});
}

void ReplacedCalls::on_string_call(guest::Thread& thread, const toolkit::StringEffects& effects) {
  if (!is_checked(thread)) return;
  const Address pc = thread.regs.rip;
  for (const Range range : effects.read) {
    if (!range.empty()) check_access(this_thread, range, site_at(pc, kRead), this_thread.context());
  }
  if (!effects.written.empty())
    check_access(this_thread, effects.written, site_at(pc, kWrite), this_thread.context());
}

}  // namespace mylna::helgrind
