// How the translator keeps its work for the next run of the program.
//
// The image is the code cache as it stands at exit, without what refers to this run alone, and with no link
// from one ELF file's text to another's. Nothing leads into a text's blocks until they are put into the block
// table, which happens when the text first runs, if it is what it was and where it was.

#include <elf.h>

#include <algorithm>

#include "guest/memory.h"
#include "translate/translator.h"

namespace mylna::translate {
namespace {

constexpr std::size_t kMostDescriptionBytes = 64 * kMiB;

bool asks_for_translation(const options::Options& options) {
  return options.code_cache_size != 0 || options.chaos_seed != 0 || options.perf_map ||
         !options.dump_blocks.empty() || options.simple_regions_from != UINT64_MAX;
}

Range relocated_constants_of(const guest::Module& module) {
  const auto header = guest::read<Elf64_Ehdr>(module.range.start);
  for (int index = 0; header && index < header->e_phnum; ++index) {
    const auto segment =
        guest::read<Elf64_Phdr>(module.range.start + header->e_phoff + index * sizeof(Elf64_Phdr));
    if (segment && segment->p_type == PT_GNU_RELRO)
      return {page_down(module.bias + segment->p_vaddr),
              page_down(module.bias + segment->p_vaddr + segment->p_memsz)};
  }
  return {};
}

}  // namespace

void Translator::load_stored(const std::string& executable) {
  const options::Options& options = process_.options;
  if (!options.translation_cache || options.translation_cache_dir.empty() || asks_for_translation(options) ||
      !process_.tool->storage_key({}))
    return;
  folder_.emplace(options, executable);
  std::uint8_t* description = reserve_memory(kMostDescriptionBytes);
  ImageSections sections = cache_.sections({description, kMostDescriptionBytes}, true);
  if (folder_->load(sections)) {
    cache_.adopt(sections);
    waiting_texts_ = deserialise({description, sections.back().size});
  }
  munmap(description, kMostDescriptionBytes);
}

void Translator::stop_storing() {
  folder_.reset();
  waiting_texts_.clear();
  texts_.clear();
  last_text_ = nullptr;
}

StoredText* Translator::text_at(Address pc) {
  if (last_text_ != nullptr && last_text_->range.contains(pc)) return last_text_;
  const auto found = texts_.upper_bound(pc);
  return found != texts_.end() && found->second.range.contains(pc) ? last_text_ = &found->second : nullptr;
}

void Translator::forget_texts(Range range) {
  last_text_ = nullptr;
  for (auto text = texts_.upper_bound(range.start);
       text != texts_.end() && text->second.range.start < range.end;) {
    const Range whole = text->second.range;
    text = texts_.erase(text);
    retire(whole);
  }
}

void Translator::restore_text_at(Address pc) {
  if (!folder_ || text_at(pc) != nullptr) return;
  const CodeWindow window = window_at(pc);
  const auto module = window.trusted ? process_.modules.find(pc) : nullptr;
  if (!module) return;
  forget_texts(window.range);
  StoredText& text = texts_[window.range.end] = {window.range};
  const auto key = process_.tool->storage_key(window.range);
  text.is_storable = key.has_value();
  if (!key) return;
  text.surroundings = *key;
  for (auto each = interceptions_.lower_bound(text.range.start);
       each != interceptions_.end() && each->first < text.range.end; ++each)
    text.surroundings = hash_of({pointer_to(address_of(&each->first)), sizeof(Address)}, text.surroundings);

  const auto stored = std::ranges::find_if(waiting_texts_, [&](const StoredText& each) {
    return each.range == text.range && each.surroundings == text.surroundings && each.has_same_pages() &&
           each.has_constants(process_.space, relocated_constants_of(*module));
  });
  if (stored == waiting_texts_.end()) return;
  text = std::move(*stored);
  text.unused_saves = 0;
  waiting_texts_.erase(stored);
  assumptions_.add(text.range, text.range);
  for (const Range constants : text.constants) assumptions_.add(constants, text.range);
  blocks_.reserve(text.blocks.size());
  for (const std::uint32_t offset : text.blocks) blocks_.add(*cache_.blocks().at<Block>(offset));
  counters_.restored += text.blocks.size();
}

CodeWindow Translator::noted_window_at(Address pc) {
  CodeWindow window = window_at(pc);
  StoredText* text = text_at(pc);
  if (text != nullptr && text->is_storable) window.text = text;
  return window;
}

void Translator::note_translated(Address pc, const CodeWindow& window, bool is_storable) {
  for (const Range relied_on : region_.assumptions()) {
    assumptions_.add(relied_on, window.range);
    if (window.text != nullptr) window.text->note_constants(relied_on);
  }
  const StoredText* text = text_at(pc);
  if (text != nullptr && text->is_storable &&
      !(is_storable && region_.is_storable() && window.trusted && window.range == text->range))
    unstorable_.push_back(Range::sized(pc, 1));
}

void Translator::store() {
  constexpr std::uint64_t kMostUnusedSaves = 3;
  constexpr std::size_t kFewBlocks = 500;
  const std::lock_guard lock(mutex_);
  if (!folder_ || !folder_->may_write()) return;
  retire_blocks(std::exchange(unstorable_, {}));
  std::vector<StoredText> texts;
  std::size_t live = 0, added = 0;
  const auto block_at = [this](std::uint32_t offset) -> Block& { return *cache_.blocks().at<Block>(offset); };
  for (auto& [end, text] : texts_) {
    std::erase_if(text.blocks, [&](std::uint32_t offset) { return block_at(offset).dead; });
    if (!text.is_storable || text.blocks.empty()) continue;
    live += text.blocks.size();
    added += std::ranges::count_if(text.blocks,
                                   [&](std::uint32_t each) { return !cache_.is_restored(block_at(each)); });
    texts.push_back(std::move(text));
  }
  if (added < std::max(kFewBlocks, live / 32)) return stop_storing();

  // A file may have been overwritten in place.
  std::erase_if(texts, [](const StoredText& text) { return !text.has_same_pages(); });
  // Those that are not stored too: the next run must not reach them.
  for (std::size_t offset = alignof(Block); offset < cache_.blocks().used(); offset += sizeof(Block)) {
    if (!block_at(offset).dead) unlink_from_other_texts(block_at(offset));
  }
  for (StoredText& text : waiting_texts_) {
    if (++text.unused_saves > kMostUnusedSaves) continue;
    live += text.blocks.size();
    texts.push_back(std::move(text));
  }
  std::vector<std::uint8_t> description = serialise(texts);
  // Dead code is never taken out, so an image that is mostly dead is started anew.
  const bool is_mostly_dead = cache_.blocks().used() / sizeof(Block) > 4 * live;
  is_mostly_dead ? folder_->remove() : folder_->save(cache_.sections(description, false));
  stop_storing();
}

}  // namespace mylna::translate
