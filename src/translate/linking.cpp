// How the translator links blocks, and takes the links back when it retires one.

#include <algorithm>
#include <cstring>

#include "guest/layout.h"
#include "translate/translator.h"

namespace mylna::translate {

using x86::HostCode;

namespace {

// The jump at `field - 1` becomes these five bytes, in one store that stays within a fetch unit.
void rewrite_jump(HostCode field, std::array<std::uint8_t, 5> bytes) {
  HostCode start = field - 1;
  HostCode word = std::min(start, pointer_to(align_down(address_of(start), 16) + 8));
  std::uint64_t value = 0;
  std::memcpy(&value, word, sizeof value);
  std::memcpy(reinterpret_cast<std::uint8_t*>(&value) + (start - word), bytes.data(), bytes.size());
  asm volatile("movq %1, (%0)" : : "r"(word), "r"(value) : "memory");
}

void point(const Link& link, HostCode target) {
  if (!link.is_plain_jump) return x86::Emitter::set_target(link.resume, target);
  const auto distance = static_cast<std::int32_t>(target - (link.resume + 4));
  std::array<std::uint8_t, 5> bytes{0x0F, 0x1F, 0x44, 0x00, 0x00};  // a nop, if the target follows
  if (distance != 0) {
    bytes[0] = 0xE9;
    std::memcpy(&bytes[1], &distance, sizeof distance);
  }
  rewrite_jump(link.resume, bytes);
}

}  // namespace

// Null if that takes code for which there is no room.
HostCode Translator::start_for(const Link& link, Block& block) {
  HostCode start = cache_.at(block.start);
  if (link.borrowed == block.borrowed) {
    const bool needs_guard = (block.needs & ~std::uint64_t{link.promised}) != 0;
    const bool follows = link.is_plain_jump && start == link.resume + 4;
    return needs_guard || follows ? start : cache_.at(block.past_guard);
  }
  if (block.converting_start == 0) {
    if (!cache_.claim_stub()) return nullptr;
    block.converting_start = cache_.offset_of(cache_.code().here());
    BlockEmitter(services_, CodeWindow(), {}, link.borrowed).set_borrowed(block.borrowed);
    cache_.code().jump(start);
  }
  return cache_.at(block.converting_start);
}

void Translator::add_incoming(Link& link, Block& block) {
  link.linked = true;
  link.next_incoming = std::exchange(block.first_incoming, cache_.records().offset_of(&link));
}

void Translator::attach(Link& link, Block& block) {
  HostCode start = block.dead ? nullptr : start_for(link, block);
  if (start == nullptr) return;
  add_incoming(link, block);
  point(link, start);
}

void Translator::fuse(const Joint& joint, Block& block) {
  joint.link->fused = true;
  joint.link->resume = joint.check;
  add_incoming(*joint.link, block);
}

// This spares each a trip through the runtime.
void Translator::attach_known_targets(std::span<Link* const> links) {
  for (Link* link : links) {
    Block* block = link->linked ? nullptr : blocks_.find(link->pc, link->entry);
    if (block != nullptr && block->borrowed == link->borrowed) attach(*link, *block);
  }
}

Block* Translator::connect(Link& link) {
  Block* block = find_or_build(link.pc, link.entry, link.borrowed);
  if (block != nullptr && !link.linked) attach(link, *block);
  return block;
}

void Translator::unlink_from_other_texts(Block& block) {
  for (std::uint32_t* next = &block.first_incoming; *next != 0;) {
    Link& link = *cache_.records().at<Link>(*next);
    if (!link.leaves_text) {
      next = &link.next_incoming;
      continue;
    }
    *next = link.next_incoming;
    point(link, cache_.at(link.stub));
    link.linked = false;
  }
}

void Translator::retire_changed(Range range) {
  retire(range);
  forget_texts(range);
  for (const Range code : assumptions_.take_dependents(range)) {
    retire(code);
    forget_texts(code);
    liveness_.forget(code);
  }
}

void Translator::retire(Range range) {
  if (range.empty()) return;
  if (range == guest::kGuestSpace) stop_storing();
  std::vector<Range> pending{range};
  expectations_.forget_stubs(range, pending);
  retire_blocks(std::move(pending));
}

void Translator::retire_blocks(std::vector<Range> pending) {
  while (!pending.empty()) {
    const std::vector<Block*> removed = blocks_.remove(pending.back());
    pending.pop_back();
    counters_.retired += removed.size();
    for (const Block* block : removed) {
      for (std::uint32_t next = block->first_incoming; next != 0;) {
        Link& link = *cache_.records().at<Link>(next);
        next = link.next_incoming;
        if (link.fused) {
          // No return address has this byte, so calls that are under way come back through the runtime.
          *link.resume = 0xFF;
          pending.push_back(Range::sized(link.pc - 1, 1));
        } else {
          point(link, cache_.at(link.stub));
          link.linked = false;
        }
      }
    }
  }
}

}  // namespace mylna::translate
