#pragma once

#include <optional>
#include <span>
#include <vector>

#include "debuginfo/elf_image.h"

namespace mylna::debuginfo {

// The functions that a file's .eh_frame describes, which stripping leaves. Addresses are the file's own, and
// a damaged entry reads as absent. The rules for unwinding a frame are libdw's job.
class UnwindTable {
 public:
  struct Entry {
    Address start;        // of the function
    Address description;  // its FDE
  };

  // Reads only the index, .eh_frame_hdr, if there is one. Static programs often have none.
  explicit UnwindTable(ElfImage image);

  std::span<const Entry> entries() const { return entries_; }  // by start
  // The last that starts at `address` or before, or null. Its function may end before `address`.
  const Entry* entry_before(Address address) const;
  Range function_of(const Entry& entry) const;  // empty if it is damaged
  std::optional<Range> function_at(Address address) const;

 private:
  void read_index(Address index);
  void read_descriptions(Range section);

  ElfImage image_;
  std::vector<Entry> entries_;
};

}  // namespace mylna::debuginfo
