#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <tuple>

#include "base/error.h"
#include "profile/files.h"
#include "profile/pprof_fields.h"

namespace mylna::profile {
namespace {

// A message of pprof's: its integers and its strings or nested messages, by field number.
class PprofMessage {
 public:
  using Numbers = std::vector<std::uint64_t>;

  explicit PprofMessage(std::string_view bytes) {
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    while (reader.next()) {
      const std::uint32_t field = reader.tag();
      if (field < kFields && reader.wire_type() == protozero::pbf_wire_type::varint) {
        numbers_[field].push_back(reader.get_uint64());
      } else if (field < kFields && reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const protozero::data_view view = reader.get_view();
        blobs_[field].emplace_back(view.data(), view.size());
      } else {
        reader.skip();
      }
    }
  }

  std::uint64_t number(std::uint32_t field) const {
    return numbers_[field].empty() ? 0 : numbers_[field].back();
  }
  const std::vector<std::string_view>& blobs(std::uint32_t field) const { return blobs_[field]; }

  // A repeated field may be packed or not.
  Numbers numbers(std::uint32_t field) const {
    Numbers all = numbers_[field];
    for (const std::string_view packed : blobs_[field]) {
      const char* const end = packed.data() + packed.size();
      for (const char* next = packed.data(); next != end;)
        all.push_back(protozero::decode_varint(&next, end));
    }
    return all;
  }

 private:
  static constexpr std::uint32_t kFields = 15;
  std::array<Numbers, kFields> numbers_;
  std::array<std::vector<std::string_view>, kFields> blobs_;
};

// Gives a part the self costs and calls that its samples imply. The stack tree makes this linear.
void derive_call_graph(const Profile& profile, Part& part) {
  std::map<StackId, Costs, std::greater<>> inclusive;
  for (const Sample& sample : part.samples) {
    const CostSpan pooled = part.pool[sample.costs];
    const Costs costs(pooled.begin(), pooled.end());
    const StackFrame& leaf = profile.stacks()[sample.stack];
    part.add_self_cost(leaf.function, leaf.position, costs);
    add_costs(inclusive[sample.stack], costs);
  }
  // A caller has a lower id, so the loop meets what it inserts.
  for (const auto& [stack, costs] : inclusive) {
    const StackFrame& frame = profile.stacks()[stack];
    if (frame.caller == kNone) continue;
    const StackFrame& caller = profile.stacks()[frame.caller];
    part.calls.push_back({caller.function,
                          frame.function,
                          caller.position,
                          {.file = frame.position.file},
                          0,
                          part.pool.add(costs)});
    add_costs(inclusive[frame.caller], costs);
  }
}

class PprofParser {
 public:
  PprofParser(std::string_view bytes, std::string_view name) : name_(name), message_(bytes) {}

  Profile parse() {
    using Field = pprof::ProfileField;
    profile_.format = Format::kPprof;
    if (message_.blobs(Field::kStringTable).empty()) fail("it has no string table");
    for (const std::string_view bytes : message_.blobs(Field::kSampleType)) read_event(PprofMessage(bytes));
    if (profile_.events.empty()) fail("it has no sample types");
    choose_default_event();
    for (const std::uint64_t id : message_.numbers(Field::kComment)) profile_.notes.emplace_back(string(id));
    for (const std::string_view bytes : message_.blobs(Field::kMapping)) read_mapping(PprofMessage(bytes));
    for (const std::string_view bytes : message_.blobs(Field::kFunction)) read_function(PprofMessage(bytes));
    for (const std::string_view bytes : message_.blobs(Field::kLocation)) read_location(PprofMessage(bytes));
    for (const std::string_view bytes : message_.blobs(Field::kSample)) read_sample(PprofMessage(bytes));
    for (Part& part : profile_.parts) derive_call_graph(profile_, part);
    return std::move(profile_);
  }

 private:
  static constexpr std::size_t kMaxStackFrames = 64 << 20;

  struct Mapping {
    ObjectId object = 0;
    Address bias = 0;  // an address less its offset in the file
  };

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("{}: damaged pprof profile: {}", name_, cause));
  }

  std::string_view string(std::uint64_t id) const {
    const auto& table = message_.blobs(pprof::ProfileField::kStringTable);
    if (id >= table.size()) fail(fmt::format("it refers to string {}, but has only {}", id, table.size()));
    return table[id];
  }

  template <class Value>
  const Value& find(const std::unordered_map<std::uint64_t, Value>& table, std::uint64_t id,
                    const char* kind) const {
    const auto found = table.find(id);
    if (found == table.end()) fail(fmt::format("it refers to {} {}, which it lacks", kind, id));
    return found->second;
  }

  void read_event(const PprofMessage& type) {
    if (profile_.events.size() == kMaxEvents)
      fail(fmt::format("more than the limit of {} sample types", kMaxEvents));
    profile_.events.push_back({.name = std::string(string(type.number(pprof::ValueTypeField::kType))),
                               .unit = std::string(string(type.number(pprof::ValueTypeField::kUnit)))});
  }

  void choose_default_event() {
    const std::size_t named =
        profile_.find_event(string(message_.number(pprof::ProfileField::kDefaultSampleType)));
    profile_.default_event = named != kNone ? named : profile_.events.size() - 1;
  }

  void read_mapping(const PprofMessage& mapping) {
    using Field = pprof::MappingField;
    const std::string_view path = string(mapping.number(Field::kFileName));
    const ObjectId object = profile_.objects.intern(path);
    profile_.object_info[object] = {std::string(string(mapping.number(Field::kBuildId))), true};
    if (mappings_.empty()) program_ = path;
    mappings_[mapping.number(Field::kId)] = {
        object, mapping.number(Field::kStart) - mapping.number(Field::kFileOffset)};
  }

  void read_function(const PprofMessage& function) {
    using Field = pprof::FunctionField;
    std::string_view name = string(function.number(Field::kName));
    const std::string_view system_name = string(function.number(Field::kSystemName));
    if (name.empty()) name = system_name;
    const FileId file = profile_.files.intern(string(function.number(Field::kFileName)));
    const std::string mark = std::string(name).append(pprof::kHomeFileMark);
    const FileId home =
        system_name.starts_with(mark) ? profile_.files.intern(system_name.substr(mark.size())) : file;
    functions_[function.number(Field::kId)] = {{.name = profile_.names.intern(name), .file = home}, file};
  }

  void read_location(const PprofMessage& location) {
    using Field = pprof::LocationField;
    const std::uint64_t mapping_id = location.number(Field::kMappingId);
    const Mapping mapping = mapping_id == 0 ? Mapping() : find(mappings_, mapping_id, "mapping");
    const Address address =
        location.number(Field::kAddress) == 0 ? 0 : location.number(Field::kAddress) - mapping.bias;
    profile_.has_addresses |= address != 0;

    std::vector<StackFrame> frames;
    const auto& lines = location.blobs(Field::kLine);
    for (auto bytes = lines.rbegin(); bytes != lines.rend(); ++bytes) {
      const PprofMessage line(*bytes);
      auto [function, file] = find(functions_, line.number(pprof::LineField::kFunctionId), "function");
      function.object = mapping.object;
      function.host = frames.empty() ? kNone : frames.front().function;
      const std::uint64_t number = line.number(pprof::LineField::kLine);
      const Position position{address, file, number <= INT32_MAX ? static_cast<std::uint32_t>(number) : 0};
      frames.push_back({kNone, profile_.intern(function), position});
    }
    if (frames.empty())
      frames.push_back({kNone, profile_.intern(Function{.object = mapping.object}), {address}});
    locations_[location.number(Field::kId)] = std::move(frames);
  }

  void read_sample(const PprofMessage& sample) {
    const PprofMessage::Numbers values = sample.numbers(pprof::SampleField::kValue);
    if (values.size() != profile_.events.size()) {
      fail(fmt::format("a sample has {} values for {} sample types", values.size(), profile_.events.size()));
    }
    StackId stack = kNone;
    const PprofMessage::Numbers locations = sample.numbers(pprof::SampleField::kLocationId);
    for (auto id = locations.rbegin(); id != locations.rend(); ++id) {
      for (const StackFrame& frame : find(locations_, *id, "location")) {
        stack = profile_.intern(StackFrame{stack, frame.function, frame.position});
      }
      if (profile_.stacks().size() > kMaxStackFrames) {
        fail(fmt::format("more than the limit of {} distinct stack frames", kMaxStackFrames));
      }
    }
    if (stack == kNone) stack = profile_.intern(StackFrame{kNone, profile_.intern(Function())});
    Costs costs;
    for (const std::uint64_t value : values) costs.push_back(std::max(static_cast<Cost>(value), -INT64_MAX));
    Part& part = part_of(sample);
    part.samples.push_back({stack, part.pool.add(costs)});
  }

  Part& part_of(const PprofMessage& sample) {
    std::int64_t pid = 0;
    std::int64_t tid = 0;
    std::string_view thread;
    std::string_view command = program_;
    for (const std::string_view bytes : sample.blobs(pprof::SampleField::kLabel)) {
      const PprofMessage label(bytes);
      const std::string_view key = string(label.number(pprof::LabelField::kKey));
      const auto number = static_cast<std::int64_t>(label.number(pprof::LabelField::kNumber));
      if (key == pprof::kPidLabel) pid = number;
      if (key == pprof::kTidLabel) tid = number;
      if (key == pprof::kThreadLabel) thread = string(label.number(pprof::LabelField::kString));
      if (key == pprof::kProcessLabel) command = string(label.number(pprof::LabelField::kString));
    }
    const auto [entry, added] = part_ids_.try_emplace({pid, tid, thread, command}, profile_.parts.size());
    if (added) {
      profile_.parts.push_back(
          {.pid = pid, .thread = tid, .thread_name = std::string(thread), .command = std::string(command)});
    }
    return profile_.parts[entry->second];
  }

  std::string_view name_;
  PprofMessage message_;
  Profile profile_;
  std::string_view program_;
  std::unordered_map<std::uint64_t, Mapping> mappings_;
  std::unordered_map<std::uint64_t, std::pair<Function, FileId>> functions_;  // with the file of its lines
  std::unordered_map<std::uint64_t, std::vector<StackFrame>> locations_;      // outermost first
  std::map<std::tuple<std::int64_t, std::int64_t, std::string_view, std::string_view>, std::size_t> part_ids_;
};

}  // namespace

Profile parse_pprof(std::string_view bytes, std::string_view name) {
  try {
    return PprofParser(bytes, name).parse();
  } catch (const protozero::end_of_buffer_exception&) {
    throw Error(fmt::format("{}: damaged pprof profile: a message is truncated", name));
  } catch (const protozero::exception& error) {
    throw Error(fmt::format("{}: damaged pprof profile: {}", name, error.what()));
  }
}

}  // namespace mylna::profile
