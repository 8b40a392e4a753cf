// What a debugger needs of the translator. None of it costs anything before set_debugging(true).

#include "guest/layout.h"
#include "translate/translator.h"

namespace mylna::translate {

void Translator::set_debugging(bool on) {
  const std::lock_guard lock(mutex_);
  services_.always_poll = on;
  services_.before_access = nullptr;
  breakpoints_.clear();
  retire(guest::kGuestSpace);
}

void Translator::poll_in_every_block() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(services_.always_poll, true)) retire(guest::kGuestSpace);
}

void Translator::set_breakpoint(Address pc, bool present) {
  const std::lock_guard lock(mutex_);
  if (present) {
    breakpoints_.insert(pc);
  } else {
    breakpoints_.erase(pc);
  }
  retire(Range::sized(pc, 1));
}

bool Translator::has_breakpoint(Range range) {
  const std::lock_guard lock(mutex_);
  const auto first = breakpoints_.lower_bound(range.start);
  return first != breakpoints_.end() && *first < range.end;
}

void Translator::watch_accesses(tool::Helper helper) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(services_.before_access, helper) != helper) retire(guest::kGuestSpace);
}

bool Translator::is_intercepted(Address pc) {
  const std::lock_guard lock(mutex_);
  return interceptions_.contains(pc);
}

Block* Translator::build_breakpoint(Address pc, tool::Version version, bool borrowed) {
  Block& block = add_block(pc, static_cast<Entry>(version), borrowed);
  const CodeWindow none;
  BlockEmitter(services_, none, {}, borrowed).emit_breakpoint(pc);
  block.guest_size = 1;
  return &block;
}

x86::HostCode Translator::single_step(guest::Thread& thread, tool::Version version) {
  if (!cache_.has_room()) flush(thread);
  const std::lock_guard lock(mutex_);
  if (!cache_.has_room()) return nullptr;
  Joint continuation;
  stepping_ = true;
  const Block* block = build(thread.regs.rip, version, true, continuation);
  stepping_ = false;
  publish_new_blocks();
  return resumption_at(block);
}

}  // namespace mylna::translate
