#pragma once

// The text formats, as docs/formats.md describes them. write_file() in files.h stores the result.

#include <string>

#include "profile/heap_profile.h"
#include "profile/profile.h"

namespace mylna::profile {

struct CallgrindStyle {
  bool compress_strings = true;
  bool compress_positions = true;
  bool dump_instr = false;
  bool dump_line = true;
};

// A whole file with all of the profile's parts.
std::string callgrind_text(const Profile& profile, const CallgrindStyle& style = {});

// One part, which need not be among the profile's own. With `starts_file` it is a whole file; without, it is
// what --combine-dumps appends to one that was written from the same Profile object.
std::string callgrind_text(const Profile& profile, const Part& part, const CallgrindStyle& style,
                           bool starts_file);

// The sum of all parts, by line. Inlined code counts for the real function that holds it.
std::string cachegrind_text(const Profile& profile);

std::string massif_text(const HeapProfile& heap);

}  // namespace mylna::profile
