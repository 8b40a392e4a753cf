#include "translate/store/stored_text.h"

#include <algorithm>

#include "guest/memory.h"
#include "translate/store/image_folder.h"

namespace mylna::translate {
namespace {

// A mapping may reach past the end of its file.
std::uint64_t hash_of_page(Address start) {
  const Range page = Range::sized(start, kPageSize);
  return guest::readable_end(page) == page.end ? hash_of({pointer_to(start), kPageSize}) : 0;
}

struct TextHead {
  Range range;
  std::uint64_t surroundings, unused_saves, pages, constants, blocks;
};

}  // namespace

void StoredText::note_read(Range bytes) {
  for (Address start = page_down(bytes.start); start < bytes.end; start += kPageSize) {
    const auto place = std::ranges::lower_bound(pages, start, {}, &Page::start);
    if (place == pages.end() || place->start != start) pages.insert(place, {start, hash_of_page(start)});
  }
}

void StoredText::note_constants(Range relied_on) {
  if (relied_on != range && std::ranges::find(constants, relied_on) == constants.end())
    constants.push_back(relied_on);
}

bool StoredText::has_same_pages() const {
  return std::ranges::all_of(pages, [](const Page& page) { return hash_of_page(page.start) == page.hash; });
}

bool StoredText::has_constants(const guest::AddressSpace& space, Range relocated_constants) const {
  return std::ranges::all_of(constants, [&](Range each) {
    return space.allows(each, PROT_READ) &&
           std::ranges::all_of(space.within(each), [&](const guest::Mapping& part) {
             return part.path && (!part.allows(PROT_WRITE) || relocated_constants.contains(part.range));
           });
  });
}

std::vector<std::uint8_t> serialise(std::span<const StoredText> texts) {
  std::vector<std::uint8_t> bytes;
  const auto put = [&bytes](const auto& items) {
    const std::uint8_t* start = pointer_to(address_of(items.data()));
    bytes.insert(bytes.end(), start, start + items.size() * sizeof items[0]);
  };
  for (const StoredText& text : texts) {
    put(std::array{TextHead{text.range, text.surroundings, text.unused_saves, text.pages.size(),
                            text.constants.size(), text.blocks.size()}});
    put(text.pages);
    put(text.constants);
    put(text.blocks);
  }
  return bytes;
}

std::vector<StoredText> deserialise(std::span<const std::uint8_t> bytes) {
  const auto take = [&bytes]<class T>(std::vector<T>& items, std::size_t count) {
    items.resize(count);
    std::copy_n(bytes.data(), count * sizeof(T), pointer_to(address_of(items.data())));
    bytes = bytes.subspan(count * sizeof(T));
  };
  std::vector<StoredText> texts;
  for (std::vector<TextHead> head; !bytes.empty();) {
    take(head, 1);
    StoredText& text =
        texts.emplace_back(StoredText{head[0].range, head[0].surroundings, head[0].unused_saves});
    take(text.pages, head[0].pages);
    take(text.constants, head[0].constants);
    take(text.blocks, head[0].blocks);
  }
  return texts;
}

}  // namespace mylna::translate
