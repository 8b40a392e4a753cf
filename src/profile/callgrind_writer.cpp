#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <tuple>

#include "profile/callgrind_names.h"
#include "profile/line_reader.h"
#include "profile/writers.h"

namespace mylna::profile {
namespace {

template <class Integer>
void append_number(std::string& text, Integer value, int base = 10) {
  char digits[24];
  text.append(digits, std::to_chars(digits, digits + sizeof digits, value, base).ptr);
}

void append_costs(std::string& text, CostSpan costs, std::size_t at_least) {
  for (std::size_t event = 0; event < std::max(costs.size(), at_least); ++event) {
    text += ' ';
    append_number(text, cost_at(costs, event));
  }
  text += '\n';
}

std::string events_line(const Profile& profile) {
  std::string line = "events:";
  for (const Event& event : profile.events) {
    std::string name = on_one_line(event.name);
    std::replace(name.begin(), name.end(), ' ', '_');
    line += ' ' + name;
  }
  return line + '\n';
}

class CallgrindWriter {
 public:
  CallgrindWriter(const Profile& profile, const CallgrindStyle& style)
      : profile_(profile), style_(style), function_names_(callgrind_names(profile)) {
    // Without addresses, a line number is the only position that there can be.
    style_.dump_line |= !style_.dump_instr;
  }

  void write_part(const Part& part, bool starts_file) {
    write_header(part, starts_file);
    object_ = file_ = function_ = kNone;
    const std::vector<Record> records = sorted_records(part);
    for (auto first = records.begin(); first != records.end();) {
      const auto last =
          std::find_if(first, records.end(), [&](const Record& r) { return r.key() != first->key(); });
      write_group(part, {first, last});
      first = last;
    }
    text_ += "\ntotals:";
    append_costs(text_, part.totals, profile_.events.size());
  }

  std::string take_text() { return std::move(text_); }

 private:
  enum class Kind : std::uint8_t { kSelf, kJump, kConditionalJump, kCall };

  // Records that the style cannot tell apart have the same key, and are written as one.
  struct Record {
    FunctionId function;
    Position position;
    Kind kind;
    FunctionId target_function;
    Position target;
    std::size_t index;

    using Key = std::tuple<FunctionId, Address, FileId, std::uint32_t, Kind, FunctionId, Address, FileId,
                           std::uint32_t>;
    Key key() const {
      return {function,        position.address, position.file, position.line, kind,
              target_function, target.address,   target.file,   target.line};
    }
  };

  Position as_written(Position position) const {
    return {style_.dump_instr ? position.address : 0, position.file, style_.dump_line ? position.line : 0};
  }

  std::vector<Record> sorted_records(const Part& part) const {
    std::vector<Record> records;
    records.reserve(part.self_costs.size() + part.calls.size() + part.jumps.size());
    for (std::size_t i = 0; i < part.self_costs.size(); ++i) {
      const SelfCost& cost = part.self_costs[i];
      if (cost.costs.size != 0)
        records.push_back({cost.function, as_written(cost.position), Kind::kSelf, 0, {}, i});
    }
    for (std::size_t i = 0; i < part.calls.size(); ++i) {
      const Call& call = part.calls[i];
      records.push_back(
          {call.caller, as_written(call.position), Kind::kCall, call.callee, as_written(call.target), i});
    }
    for (std::size_t i = 0; i < part.jumps.size(); ++i) {
      const Jump& jump = part.jumps[i];
      records.push_back({jump.function, as_written(jump.position),
                         jump.conditional ? Kind::kConditionalJump : Kind::kJump, jump.target_function,
                         as_written(jump.target), i});
    }
    std::sort(records.begin(), records.end(),
              [](const Record& a, const Record& b) { return a.key() < b.key(); });
    return records;
  }

  void write_header(const Part& part, bool starts_file) {
    text_ +=
        starts_file ? "# callgrind format\nversion: 1\ncreator: mylna-" MYLNA_PROFILE_VERSION "\n" : "\n";
    if (starts_file || (pid_ && *pid_ != part.pid)) {
      if (part.pid != 0) text_ += fmt::format("pid: {}\n", part.pid);
      text_ += fmt::format("cmd:  {}\n", on_one_line(part.command));
    }
    pid_ = part.pid;
    text_ += fmt::format("part: {}\n", part.number);
    if (part.thread != 0) text_ += fmt::format("thread: {}\n", part.thread);
    text_ += '\n';
    for (const std::string& line : part.descriptions) text_ += fmt::format("desc: {}\n", on_one_line(line));
    if (!part.thread_name.empty())
      text_ += fmt::format("desc: Thread name: {}\n", on_one_line(part.thread_name));
    text_ +=
        fmt::format("\npositions:{}{}\n", style_.dump_instr ? " instr" : "", style_.dump_line ? " line" : "");
    for (const Event& event : profile_.events) {
      if (!event.description.empty()) text_ += fmt::format("event: {} : {}\n", event.name, event.description);
    }
    text_ += events_line(profile_) + "summary:";
    append_costs(text_, part.summary.empty() ? part.totals : part.summary, profile_.events.size());
    text_ += '\n';
  }

  void write_group(const Part& part, std::span<const Record> group) {
    const Record& record = group.front();
    if (record.function != function_) start_function(record.function);
    if (record.position.file != file_) {
      file_ = record.position.file;
      write_file_name(file_ == profile_.functions()[function_].file ? "fe=" : "fi=", file_);
    }
    Cost count = 0;
    Cost taken = 0;
    costs_.clear();
    for (const Record& member : group) {
      if (record.kind == Kind::kSelf) {
        add_costs(costs_, part.pool[part.self_costs[member.index].costs]);
      } else if (record.kind == Kind::kCall) {
        add_costs(costs_, part.pool[part.calls[member.index].costs]);
        count = saturating_sum(count, part.calls[member.index].count);
      } else {
        count = saturating_sum(count, part.jumps[member.index].executed);
        taken = saturating_sum(taken, part.jumps[member.index].taken);
      }
    }
    // Readers take the cost after "calls=0" for the caller's own, so a sampled call counts its samples.
    if (record.kind == Kind::kCall)
      write_call(record, profile_.sampled() ? std::max<Cost>(cost_at(costs_, 0), 1) : count);
    if (record.kind == Kind::kJump || record.kind == Kind::kConditionalJump) write_jump(record, count, taken);
    write_position(record.position);
    last_ = record.position;
    append_costs(text_, costs_, record.kind == Kind::kCall ? 1 : 0);
  }

  void start_function(FunctionId id) {
    const Function& function = profile_.functions()[id];
    if (function_ != kNone && file_ != profile_.functions()[function_].file) {
      write_file_name("fe=", file_ = profile_.functions()[function_].file);
    }
    text_ += '\n';
    if (function.object != object_) write_object_name("ob=", object_ = function.object);
    if (function.file != file_) write_file_name("fl=", file_ = function.file);
    write_name("fn=", function_ = id, function_names_[id], named_functions_);
    last_.reset();
  }

  void write_call(const Record& call, Cost count) {
    const Function& callee = profile_.functions()[call.target_function];
    if (callee.object != object_) write_object_name("cob=", callee.object);
    // Readers differ on whether the default is the caller's file or the current one.
    if (callee.file != file_ || file_ != profile_.functions()[function_].file)
      write_file_name("cfi=", callee.file);
    write_name("cfn=", call.target_function, function_names_[call.target_function], named_functions_);
    text_ += fmt::format("calls={} ", count);
    write_position(call.target);
    text_ += '\n';
  }

  void write_jump(const Record& jump, Cost executed, Cost taken) {
    // jfi= also gives the file of a jfn=, and a jump to or from inlined code stays within its host anyway.
    const bool leaves = profile_.real_function(jump.target_function) != profile_.real_function(function_) &&
                        profile_.functions()[jump.target_function].file == jump.target.file &&
                        profile_.functions()[jump.target_function].object == object_;
    if (jump.target.file != file_) write_file_name("jfi=", jump.target.file);
    if (leaves)
      write_name("jfn=", jump.target_function, function_names_[jump.target_function], named_functions_);
    text_ += jump.kind == Kind::kJump ? fmt::format("jump={} ", executed)
                                      : fmt::format("jcnd={}/{} ", taken, executed);
    write_position(jump.target);
    text_ += '\n';
  }

  void write_position(Position position) {
    if (style_.dump_instr && !write_relative(position.address, last_ ? last_->address : 0)) {
      text_ += "0x";
      append_number(text_, position.address, 16);
    }
    if (style_.dump_instr && style_.dump_line) text_ += ' ';
    if (style_.dump_line && !write_relative(position.line, last_ ? last_->line : 0))
      append_number(text_, position.line);
  }

  bool write_relative(std::uint64_t value, std::uint64_t last) {
    constexpr std::uint64_t kFarthest = 99;
    const std::uint64_t distance = std::max(value, last) - std::min(value, last);
    if (!style_.compress_positions || last == 0 || distance > kFarthest) return false;
    text_ += distance == 0 ? '*' : value > last ? '+' : '-';
    if (distance != 0) append_number(text_, distance);
    return true;
  }

  void write_object_name(std::string_view key, ObjectId id) {
    write_name(key, id, profile_.objects[id], named_objects_);
  }
  void write_file_name(std::string_view key, FileId id) {
    write_name(key, id, profile_.files[id], named_files_);
  }

  void write_name(std::string_view key, std::uint32_t id, std::string_view name, std::vector<bool>& named) {
    text_ += key;
    if (named.size() <= id) named.resize(id + 1);
    const bool looks_compressed = name.size() > 1 && name[0] == '(' && is_digit(name[1]);
    if (!style_.compress_strings && !looks_compressed) {
      text_ += on_one_line(name);
    } else if (named[id]) {
      text_ += fmt::format("({})", id + 1);
    } else {
      text_ += fmt::format("({}) {}", id + 1,
                           trimmed(name).empty() ? std::string(kUnknownName) : on_one_line(name));
      named[id] = true;
    }
    text_ += '\n';
  }

  const Profile& profile_;
  CallgrindStyle style_;
  std::vector<std::string> function_names_;
  std::vector<bool> named_objects_;
  std::vector<bool> named_files_;
  std::vector<bool> named_functions_;
  std::optional<std::int64_t> pid_;
  ObjectId object_ = kNone;
  FileId file_ = kNone;
  FunctionId function_ = kNone;
  std::optional<Position> last_;
  Costs costs_;
  std::string text_;
};

}  // namespace

std::string callgrind_text(const Profile& profile, const CallgrindStyle& style) {
  if (profile.parts.empty()) return callgrind_text(profile, Part(), style, true);
  CallgrindWriter writer(profile, style);
  for (const Part& part : profile.parts) writer.write_part(part, &part == profile.parts.data());
  return writer.take_text();
}

std::string callgrind_text(const Profile& profile, const Part& part, const CallgrindStyle& style,
                           bool starts_file) {
  CallgrindWriter writer(profile, style);
  writer.write_part(part, starts_file);
  return writer.take_text();
}

std::string cachegrind_text(const Profile& profile) {
  using Key = std::tuple<FileId, std::uint32_t, std::uint32_t>;  // file, function's name, line
  std::map<Key, Costs> lines;
  for (const Part& part : profile.parts) {
    for (const SelfCost& cost : part.self_costs) {
      const std::uint32_t name = profile.functions()[profile.real_function(cost.function)].name;
      add_costs(lines[{cost.position.file, name, cost.position.line}], part.pool[cost.costs]);
    }
  }

  std::string text;
  const Part none;
  const Part& first = profile.parts.empty() ? none : profile.parts.front();
  for (const std::string& line : first.descriptions) text += fmt::format("desc: {}\n", on_one_line(line));
  text += fmt::format("cmd: {}\n{}", on_one_line(first.command), events_line(profile));
  FileId last_file = kNone;
  std::uint32_t last_name = kNone;
  for (const auto& [key, costs] : lines) {
    const auto [file, name, line] = key;
    if (file != last_file) text += fmt::format("fl={}\n", on_one_line(profile.files[file]));
    if (file != last_file || name != last_name)
      text += fmt::format("fn={}\n", on_one_line(profile.names[name]));
    last_file = file;
    last_name = name;
    append_number(text, line);
    append_costs(text, costs, profile.events.size());
  }
  text += "summary:";
  append_costs(text, profile.totals(), profile.events.size());
  return text;
}

}  // namespace mylna::profile
