#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "profile/part_builder.h"

namespace mylna::profile {

// Builds a file in pprof's format. It copies every string. Add each mapping, location and stack once.
class PprofWriter {
 public:
  using MappingId = std::uint64_t;  // 0 is none
  using LocationId = std::uint64_t;

  struct Thread {
    std::int64_t pid = 0;
    std::int64_t tid = 0;
    std::string_view name;
    std::string_view command;  // of the process
  };

  // Samples have two values: their number, and that many periods. `clock` is "cpu" or "wall".
  PprofWriter(std::string_view clock, std::int64_t period_nanoseconds);

  void set_time(std::int64_t start_unix_nanoseconds, std::int64_t duration_nanoseconds);
  // Reports print comments above the profile, so word them for users: "Lost samples: 12".
  void add_comment(std::string_view text);

  // As in /proc/PID/maps; add the main program's first. `build_id` is in hex, or empty.
  MappingId add_mapping(Range range, std::uint64_t file_offset, std::string_view path,
                        std::string_view build_id);
  // `address` is the process's own; for a caller, it is the return address less 1.
  // `frames` is innermost first, and all but the last are inlined. It is empty if nothing is known.
  LocationId add_location(MappingId mapping, Address address, std::span<const SourceFrame> frames,
                          std::string_view home_file = {});
  // `stack` is innermost first. A negative `nanoseconds` stands for `count` periods.
  void add_sample(std::span<const LocationId> stack, std::int64_t count, const Thread& thread,
                  std::int64_t nanoseconds = -1);

  std::string gzipped() const;

 private:
  std::int64_t string_id(std::string_view text);
  std::uint64_t function_id(const SourceFrame& frame, std::string_view home_file);

  std::int64_t period_;
  std::string message_;  // all but the string table
  std::vector<const std::string*> strings_;
  std::unordered_map<std::string, std::int64_t> string_ids_;
  std::unordered_map<std::uint64_t, std::uint64_t> function_ids_;  // by the ids of name and file
  MappingId mapping_count_ = 0;
  LocationId location_count_ = 0;
};

}  // namespace mylna::profile
