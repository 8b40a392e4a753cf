#pragma once

#include <atomic>
#include <optional>

#include "base/arena.h"
#include "tool/process.h"
#include "translate/store/image_folder.h"
#include "x86/emitter.h"

namespace mylna::translate {

struct Block;

// The memory for emitted code, with a hot and a cold area, and the map from host addresses back to the
// guest. One thread writes at a time; recover() may run in any signal handler.
class CodeCache {
 public:
  explicit CodeCache(std::size_t bytes);

  x86::Emitter& code() { return code_; }
  Arena& records() { return records_; }
  Arena& blocks() { return blocks_; }

  // All that is in use, or else the room that there is to load into. `description` comes last.
  ImageSections sections(std::span<std::uint8_t> description, bool for_loading);
  // Goes on behind what has been loaded.
  void adopt(const ImageSections& loaded);
  bool is_restored(const tool::Site& site) const { return records_.offset_of(&site) < restored_records_; }
  bool is_restored(const Block& block) const { return blocks_.offset_of(&block) < restored_blocks_; }

  // What has been emitted so far survives clear().
  void keep_emitted();
  void clear();
  // Whether the largest block is sure to fit.
  bool has_room() const { return has_room_for(kLargestBlock + kStubReserve); }
  // Stubs have a reserve of their own. This one may be asked without the lock.
  bool has_room_for_stub() const { return !exhausted_; }
  bool claim_stub() { return !(exhausted_ = !has_room_for(kLargestStub)); }

  void switch_area();
  bool in_cold_area() const { return current_ == &cold_; }
  x86::HostCode hot_position() const { return in_cold_area() ? hot_.position : code_.here(); }
  x86::HostCode cold_position() const { return in_cold_area() ? code_.here() : cold_.position; }
  std::size_t hot_bytes() const { return hot_position() - hot_.start; }
  std::size_t cold_bytes() const { return cold_position() - cold_.start; }

  std::uint32_t offset_of(x86::HostCode position) const { return position - base_; }
  x86::HostCode at(std::uint32_t offset) const { return base_ + offset; }

  // The state that holds from the current position to the next mark.
  void mark(const tool::Recovery& state);
  std::optional<tool::Recovery> recover(Address host_pc) const;

  // What a tool wants to know of a fault in the hot area, from the current position to the next note.
  struct Note {
    std::uint32_t offset;
    x86::Gpr held;
    const void* data;
  };
  void note(const void* data, x86::Gpr held);
  void end_notes() {
    if (note_count_ != 0 && notes_[note_count_ - 1].data != nullptr) note(nullptr, x86::kRax);
  }
  Note note_at(Address host_pc) const;

 private:
  static constexpr std::size_t kLargestBlock = 64 * kKiB, kLargestStub = 4 * kKiB, kStubReserve = 32 * kKiB;
  bool has_room_for(std::size_t bytes) const;

  struct [[gnu::packed]] Mark {
    std::uint32_t offset;
    std::uint64_t pc : 44;
    std::uint64_t gprs : 16;
    std::uint64_t flags : 1;
    std::uint64_t vector : 1;
    std::uint64_t borrowed : 1;
    std::uint64_t pushed_words : 1;
  };
  struct Area {
    x86::HostCode start, position, end;
    Mark* marks;
    std::atomic<std::size_t> mark_count;
  };

  std::uint8_t* base_;
  Area hot_;
  Area cold_;
  Area* current_ = &hot_;
  Note* notes_;
  std::atomic<std::size_t> note_count_ = 0;
  x86::Emitter code_;
  Arena records_, blocks_;
  std::size_t restored_records_ = 0, restored_blocks_ = 0;
  std::atomic<bool> exhausted_ = false;
};

}  // namespace mylna::translate
