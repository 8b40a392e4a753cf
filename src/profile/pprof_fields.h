#pragma once

// The field numbers of pprof's profile.proto, and the labels that name a sample's thread.

#include <cstdint>
#include <string_view>

namespace mylna::profile::pprof {

struct ProfileField {
  enum : std::uint32_t {
    kSampleType = 1,
    kSample = 2,
    kMapping = 3,
    kLocation = 4,
    kFunction = 5,
    kStringTable = 6,
    kTimeNanos = 9,
    kDurationNanos = 10,
    kPeriodType = 11,
    kPeriod = 12,
    kComment = 13,
    kDefaultSampleType = 14,
  };
};
struct ValueTypeField {
  enum : std::uint32_t { kType = 1, kUnit = 2 };
};
struct SampleField {
  enum : std::uint32_t { kLocationId = 1, kValue = 2, kLabel = 3 };
};
struct LabelField {
  enum : std::uint32_t { kKey = 1, kString = 2, kNumber = 3 };
};
struct MappingField {
  enum : std::uint32_t {
    kId = 1,
    kStart = 2,
    kLimit = 3,
    kFileOffset = 4,
    kFileName = 5,
    kBuildId = 6,
    kHasFunctions = 7,
    kHasFileNames = 8,
    kHasLineNumbers = 9,
    kHasInlineFrames = 10,
  };
};
struct LocationField {
  enum : std::uint32_t { kId = 1, kMappingId = 2, kAddress = 3, kLine = 4 };
};
struct LineField {
  enum : std::uint32_t { kFunctionId = 1, kLine = 2 };
};
struct FunctionField {
  enum : std::uint32_t { kId = 1, kName = 2, kSystemName = 3, kFileName = 4 };
};

inline constexpr std::string_view kPidLabel = "pid";
inline constexpr std::string_view kTidLabel = "tid";
inline constexpr std::string_view kThreadLabel = "thread";
inline constexpr std::string_view kProcessLabel = "process";

// pprof's functions have one file, so one whose lines come from several has an entry for each. In all but its
// own file's, the system name is the name, this mark and that file.
inline constexpr std::string_view kHomeFileMark = " of file ";

}  // namespace mylna::profile::pprof
