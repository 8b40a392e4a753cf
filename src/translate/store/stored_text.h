#pragma once

#include <span>
#include <vector>

#include "guest/address_space.h"

namespace mylna::translate {

// The blocks of one ELF file's text, and all that must be as it was for them to serve another run.
struct StoredText {
  struct Page {
    Address start;
    std::uint64_t hash;
  };

  // Hashes those pages of it that translation has not read before.
  void note_read(Range bytes);
  void note_constants(Range relied_on);
  bool has_same_pages() const;
  // Each lies in a file's mapping that is read-only, or is about to be made so by the dynamic linker.
  bool has_constants(const guest::AddressSpace& space, Range relocated_constants) const;

  Range range;
  std::uint64_t surroundings = 0;  // a hash of the tool's key and the interceptions
  std::uint64_t unused_saves = 0;  // how often the image was written while the file was not loaded
  std::vector<Page> pages;         // ascending
  std::vector<Range> constants;
  std::vector<std::uint32_t> blocks;
  bool is_storable = true;
};

std::vector<std::uint8_t> serialise(std::span<const StoredText> texts);
// The bytes have passed the image's checksum.
std::vector<StoredText> deserialise(std::span<const std::uint8_t> bytes);

}  // namespace mylna::translate
