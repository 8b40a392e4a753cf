#include "translate/backend/code_cache.h"

#include <sys/mman.h>

#include <algorithm>

#include "guest/layout.h"

namespace mylna::translate {

CodeCache::CodeCache(std::size_t bytes)
    : base_(reserve_memory_at(guest::kCodeCache, bytes, PROT_EXEC)),
      hot_{},
      cold_{},
      notes_(reinterpret_cast<Note*>(reserve_memory(bytes * 2))),
      records_(guest::kCodeCache + 2 * kGiB, std::min(4 * bytes, 2 * kGiB)),
      blocks_(guest::kCodeCache + 4 * kGiB, bytes) {
  const std::size_t half = page_down(bytes / 2);
  for (Area* area : {&hot_, &cold_}) {
    area->start = area->position = area == &hot_ ? base_ : base_ + half;
    area->end = area->start + half;
    area->marks = reinterpret_cast<Mark*>(reserve_memory(half * sizeof(Mark)));
    prefer_huge_pages(area->start, half);
    prefer_huge_pages(area->marks, half * sizeof(Mark));
  }
  prefer_huge_pages(records_.at<std::uint8_t>(0), page_down(records_.remaining()));
  prefer_huge_pages(blocks_.at<std::uint8_t>(0), page_down(blocks_.remaining()));
  code_.write_to({base_, bytes});
}

void CodeCache::keep_emitted() {
  hot_.start = pointer_to(page_up(address_of(code_.here())));
  code_.move_to(hot_.start);
}

void CodeCache::clear() {
  for (Area* area : {&hot_, &cold_}) {
    area->position = area->start;
    area->mark_count = 0;
  }
  code_.move_to(hot_.start);
  note_count_ = 0;
  records_.clear();
  blocks_.clear();
  restored_records_ = restored_blocks_ = 0;
  exhausted_ = false;
}

ImageSections CodeCache::sections(std::span<std::uint8_t> description, bool for_loading) {
  using Use = ImageSection::Use;
  const std::size_t most = (cold_.end - cold_.start) / 2;
  const auto section = [&](void* start, std::size_t used, Use use) {
    return ImageSection{static_cast<std::uint8_t*>(start), for_loading ? most : used, use};
  };
  return {section(hot_.start, hot_bytes(), Use::kAll),
          section(cold_.start, cold_bytes(), Use::kSomeAsCode),
          section(hot_.marks, hot_.mark_count * sizeof(Mark), Use::kSome),
          section(cold_.marks, cold_.mark_count * sizeof(Mark), Use::kSome),
          section(records_.at<void>(0), records_.used(), Use::kSome),
          section(blocks_.at<void>(0), blocks_.used(), Use::kAll),
          ImageSection{description.data(), description.size(), Use::kAll}};
}

void CodeCache::adopt(const ImageSections& loaded) {
  const auto& [hot, cold, hot_marks, cold_marks, records, blocks, description] = loaded;
  code_.move_to(hot_.start + hot.size);
  cold_.position = cold_.start + cold.size;
  hot_.mark_count = hot_marks.size / sizeof(Mark);
  cold_.mark_count = cold_marks.size / sizeof(Mark);
  records_.set_used(restored_records_ = records.size);
  blocks_.set_used(restored_blocks_ = blocks.size);
}

bool CodeCache::has_room_for(std::size_t bytes) const {
  return hot_position() + bytes < hot_.end && cold_position() + bytes < cold_.end &&
         records_.remaining() > 2 * bytes && blocks_.remaining() > bytes;
}

void CodeCache::switch_area() {
  current_->position = code_.here();
  current_ = in_cold_area() ? &hot_ : &cold_;
  code_.move_to(current_->position);
}

void CodeCache::mark(const tool::Recovery& state) {
  const std::uint32_t offset = offset_of(code_.here());
  std::size_t count = current_->mark_count.load(std::memory_order_relaxed);
  if (count > 0 && current_->marks[count - 1].offset == offset) --count;
  current_->marks[count] = {offset,
                            state.pc,
                            state.scratch.gprs,
                            state.scratch.flags,
                            state.scratch.vector,
                            state.scratch.borrowed,
                            state.pushed_bytes / 8U};
  current_->mark_count.store(count + 1, std::memory_order_release);
}

void CodeCache::note(const void* data, x86::Gpr held) {
  const std::uint32_t offset = offset_of(hot_position());
  std::size_t count = note_count_.load(std::memory_order_relaxed);
  while (count > 0 && notes_[count - 1].offset >= offset) --count;  // a jump may have been taken back
  notes_[count] = {offset, held, data};
  note_count_.store(count + 1, std::memory_order_release);
}

CodeCache::Note CodeCache::note_at(Address host_pc) const {
  if (pointer_to(host_pc) >= hot_.end) return {};
  const std::span notes(notes_, note_count_.load());
  const auto after = std::ranges::upper_bound(notes, offset_of(pointer_to(host_pc)), {}, &Note::offset);
  return after == notes.begin() ? Note{} : after[-1];
}

std::optional<tool::Recovery> CodeCache::recover(Address host_pc) const {
  const auto* position = pointer_to(host_pc);
  if (position < hot_.start || position >= cold_.end) return std::nullopt;
  const Area& area = position < cold_.start ? hot_ : cold_;
  const Mark* after =
      std::upper_bound(area.marks, area.marks + area.mark_count, position - base_,
                       [](std::ptrdiff_t offset, const Mark& mark) { return offset < mark.offset; });
  if (after == area.marks) return std::nullopt;
  const Mark& mark = after[-1];
  return tool::Recovery{
      mark.pc,
      {static_cast<std::uint16_t>(mark.gprs), mark.flags != 0, mark.vector != 0, mark.borrowed != 0},
      static_cast<std::uint8_t>(mark.pushed_words * 8),
      host_pc};
}

}  // namespace mylna::translate
