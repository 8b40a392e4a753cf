#include "profile/pprof_writer.h"

#include <zlib.h>

#include <protozero/pbf_writer.hpp>

#include "base/error.h"
#include "profile/pprof_fields.h"

namespace mylna::profile {

using protozero::pbf_writer;

PprofWriter::PprofWriter(std::string_view clock, std::int64_t period_nanoseconds)
    : period_(period_nanoseconds) {
  string_id("");
  pbf_writer profile(message_);
  const auto add_type = [&](std::uint32_t field, std::string_view type, std::string_view unit) {
    pbf_writer value_type(profile, field);
    value_type.add_int64(pprof::ValueTypeField::kType, string_id(type));
    value_type.add_int64(pprof::ValueTypeField::kUnit, string_id(unit));
  };
  add_type(pprof::ProfileField::kSampleType, "samples", "count");
  add_type(pprof::ProfileField::kSampleType, clock, "nanoseconds");
  add_type(pprof::ProfileField::kPeriodType, clock, "nanoseconds");
  profile.add_int64(pprof::ProfileField::kPeriod, period_);
}

void PprofWriter::set_time(std::int64_t start_unix_nanoseconds, std::int64_t duration_nanoseconds) {
  pbf_writer profile(message_);
  profile.add_int64(pprof::ProfileField::kTimeNanos, start_unix_nanoseconds);
  profile.add_int64(pprof::ProfileField::kDurationNanos, duration_nanoseconds);
}

void PprofWriter::add_comment(std::string_view text) {
  pbf_writer(message_).add_int64(pprof::ProfileField::kComment, string_id(text));
}

PprofWriter::MappingId PprofWriter::add_mapping(Range range, std::uint64_t file_offset, std::string_view path,
                                                std::string_view build_id) {
  using Field = pprof::MappingField;
  pbf_writer profile(message_);
  pbf_writer mapping(profile, pprof::ProfileField::kMapping);
  mapping.add_uint64(Field::kId, ++mapping_count_);
  mapping.add_uint64(Field::kStart, range.start);
  mapping.add_uint64(Field::kLimit, range.end);
  mapping.add_uint64(Field::kFileOffset, file_offset);
  mapping.add_int64(Field::kFileName, string_id(path));
  mapping.add_int64(Field::kBuildId, string_id(build_id));
  // The file stands alone: these keep pprof from looking for symbols elsewhere.
  for (const auto field :
       {Field::kHasFunctions, Field::kHasFileNames, Field::kHasLineNumbers, Field::kHasInlineFrames}) {
    mapping.add_bool(field, true);
  }
  return mapping_count_;
}

PprofWriter::LocationId PprofWriter::add_location(MappingId mapping, Address address,
                                                  std::span<const SourceFrame> frames,
                                                  std::string_view home_file) {
  // Functions are messages too, and must be complete before the location's is opened.
  std::vector<std::uint64_t> functions;
  for (const SourceFrame& frame : frames)
    functions.push_back(function_id(frame, &frame == &frames.back() ? home_file : ""));

  pbf_writer profile(message_);
  pbf_writer location(profile, pprof::ProfileField::kLocation);
  location.add_uint64(pprof::LocationField::kId, ++location_count_);
  location.add_uint64(pprof::LocationField::kMappingId, mapping);
  location.add_uint64(pprof::LocationField::kAddress, address);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    pbf_writer line(location, pprof::LocationField::kLine);
    line.add_uint64(pprof::LineField::kFunctionId, functions[i]);
    line.add_int64(pprof::LineField::kLine, frames[i].line);
  }
  return location_count_;
}

void PprofWriter::add_sample(std::span<const LocationId> stack, std::int64_t count, const Thread& thread,
                             std::int64_t nanoseconds) {
  pbf_writer profile(message_);
  pbf_writer sample(profile, pprof::ProfileField::kSample);
  sample.add_packed_uint64(pprof::SampleField::kLocationId, stack.begin(), stack.end());
  const std::int64_t values[] = {count, nanoseconds < 0 ? count * period_ : nanoseconds};
  sample.add_packed_int64(pprof::SampleField::kValue, std::begin(values), std::end(values));
  const auto add_label = [&](std::string_view key, std::uint32_t field, std::int64_t value) {
    if (value == 0) return;
    pbf_writer label(sample, pprof::SampleField::kLabel);
    label.add_int64(pprof::LabelField::kKey, string_id(key));
    label.add_int64(field, value);
  };
  add_label(pprof::kPidLabel, pprof::LabelField::kNumber, thread.pid);
  add_label(pprof::kTidLabel, pprof::LabelField::kNumber, thread.tid);
  add_label(pprof::kThreadLabel, pprof::LabelField::kString, string_id(thread.name));
  add_label(pprof::kProcessLabel, pprof::LabelField::kString, string_id(thread.command));
}

std::string PprofWriter::gzipped() const {
  std::string message = message_;
  pbf_writer profile(message);
  for (const std::string* text : strings_) profile.add_string(pprof::ProfileField::kStringTable, *text);

  constexpr int kGzipWindowBits = 16 + MAX_WBITS;
  z_stream stream = {};
  if (message.size() > INT32_MAX || deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindowBits,
                                                 MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw Error("the samples are too many for one file");
  }
  std::string compressed(deflateBound(&stream, message.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(message.data());
  stream.avail_in = static_cast<uInt>(message.size());
  stream.next_out = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_out = static_cast<uInt>(compressed.size());
  deflate(&stream, Z_FINISH);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  return compressed;
}

std::int64_t PprofWriter::string_id(std::string_view text) {
  const auto [entry, added] = string_ids_.try_emplace(std::string(text), strings_.size());
  if (added) strings_.push_back(&entry->first);
  return entry->second;
}

std::uint64_t PprofWriter::function_id(const SourceFrame& frame, std::string_view home_file) {
  const std::int64_t name = string_id(frame.function);
  const std::int64_t file = string_id(frame.file);
  const std::int64_t system_name =
      home_file.empty() || home_file == frame.file
          ? name
          : string_id(std::string(frame.function).append(pprof::kHomeFileMark).append(home_file));
  const auto [entry, added] = function_ids_.try_emplace(system_name << 32 | file, function_ids_.size() + 1);
  if (added) {
    pbf_writer profile(message_);
    pbf_writer function(profile, pprof::ProfileField::kFunction);
    function.add_uint64(pprof::FunctionField::kId, entry->second);
    function.add_int64(pprof::FunctionField::kName, name);
    function.add_int64(pprof::FunctionField::kSystemName, system_name);
    function.add_int64(pprof::FunctionField::kFileName, file);
  }
  return entry->second;
}

}  // namespace mylna::profile
