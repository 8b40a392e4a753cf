// Callgrind's format, of which Cachegrind's is a subset.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "profile/callgrind_names.h"
#include "profile/files.h"
#include "profile/line_reader.h"

namespace mylna::profile {
namespace {

// Some producers leave out a callee's object or file. Where that makes a function that has no costs of its
// own, and one other function has its name, the call is to that one.
void redirect_calls_to_undefined(Profile& profile, std::vector<bool> defined) {
  defined.resize(profile.functions().size());
  constexpr FunctionId kSeveral = kNone - 1;
  std::vector<FunctionId> by_name(profile.names.size(), kNone);
  for (FunctionId id = 0; id < defined.size(); ++id) {
    FunctionId& entry = by_name[profile.functions()[id].name];
    if (defined[id]) entry = entry == kNone ? id : kSeveral;
  }
  for (Part& part : profile.parts) {
    for (Call& call : part.calls) {
      const FunctionId namesake = by_name[profile.functions()[call.callee].name];
      if (!defined[call.callee] && namesake < kSeveral) call.callee = namesake;
    }
  }
}

class CallgrindParser {
 public:
  CallgrindParser(std::string_view bytes, std::string_view name) : lines_(bytes, name) {}

  Profile parse() {
    for (std::string_view line; lines_.next(line);) {
      if (within_command_ && !ends_command(line)) {
        part_.command += fmt::format(" {}", line);
      } else if (starts_position(line[0])) {
        const Position position = take_own_position(line);
        part_.add_self_cost(function(), position, take_costs(line));
      } else if (line[0] != '#') {
        read_keyed_line(line);
      }
    }
    if (columns_.empty()) lines_.fail("the file ends before its 'events:' line");
    finish_part();
    if (is_cachegrind()) profile_.format = Format::kCachegrind;
    redirect_calls_to_undefined(profile_, std::move(defined_));
    recognise_inlined_functions(profile_);
    return std::move(profile_);
  }

 private:
  enum class Subposition { kInstruction, kBlock, kLine };
  using Subpositions = std::array<std::uint64_t, 3>;
  using Aliases = std::unordered_map<std::uint64_t, std::uint32_t>;

  // What cob=, cfi=, cfn=, jfi= and jfn= said about the next call or jump.
  struct Target {
    std::optional<ObjectId> object;
    std::optional<FileId> file;
    std::optional<std::uint32_t> name;
  };

  static bool starts_position(char c) { return is_digit(c) || c == '+' || c == '-' || c == '*'; }

  // Valgrind writes a command's line breaks as they are, so the command goes on until a known line.
  static bool ends_command(std::string_view line) {
    for (const char* key : {"#", "part:", "pid:", "thread:", "desc:", "positions:", "event:", "events:",
                            "creator:", "version:", "summary:", "totals:", "ob=", "fl=", "fn="}) {
      if (line.starts_with(key)) return true;
    }
    return false;
  }

  bool is_cachegrind() const { return !has_callgrind_lines_ && has_command_; }

  // Whether a part without its closing line is known to be truncated.
  bool writes_totals() const {
    return is_cachegrind() || profile_.creator.starts_with("callgrind-") ||
           profile_.creator.starts_with("mylna");
  }

  void read_keyed_line(std::string_view line) {
    std::size_t end = 0;
    while (end < line.size() && line[end] >= 'a' && line[end] <= 'z') ++end;
    if (end > 0 && end < line.size()) {
      const std::string_view key = line.substr(0, end);
      std::string_view value = line.substr(end + 1);
      skip_blanks(value);
      if (line[end] == '=') return read_body_line(key, value);
      if (line[end] == ':') return read_header_line(key, value);
    }
    lines_.fail("malformed line " + quotation(line));
  }

  void read_header_line(std::string_view key, std::string_view value) {
    if (key == "totals" || (key == "summary" && in_body_ && is_cachegrind())) return check_totals(value);
    if (key == "summary") {
      const CostSpan costs = take_costs(value);
      part_.summary.assign(costs.begin(), costs.end());
      return;
    }
    if (in_body_ || has_totals_) finish_part();
    within_command_ = key == "cmd";
    has_callgrind_lines_ |= key != "cmd" && key != "desc" && key != "events";
    if (key == "version") {
      if (lines_.take_number(value) > 1) lines_.fail("only version 1 of Callgrind's format is known");
    } else if (key == "creator") {
      profile_.creator = value;
    } else if (key == "cmd") {
      part_.command = value;
      has_command_ = true;
    } else if (key == "pid") {
      part_.pid = lines_.take_cost(value);
    } else if (key == "part") {
      part_.number = lines_.take_cost(value);
    } else if (key == "thread") {
      part_.thread = lines_.take_cost(value);
    } else if (key == "desc") {
      if (take_prefix(value, "Thread name:")) {
        part_.thread_name = trimmed(value);
      } else {
        part_.descriptions.emplace_back(value);
      }
    } else if (key == "positions") {
      read_positions(value);
    } else if (key == "event") {
      const std::size_t colon = value.find(':');
      const std::string name(trimmed(value.substr(0, value.find_first_of(":="))));
      if (colon != std::string_view::npos) long_names_[name] = trimmed(value.substr(colon + 1));
    } else if (key == "events") {
      read_events(value);
    }
  }

  void read_positions(std::string_view value) {
    subpositions_.clear();
    for (std::string_view word; !(word = take_word(value)).empty();) {
      if (subpositions_.size() == last_.size()) lines_.fail("more than three kinds of position");
      if (word == "instr" || word == "addr") {
        subpositions_.push_back(Subposition::kInstruction);
        profile_.has_addresses = true;
      } else if (word == "line" || word == "bb") {
        subpositions_.push_back(word == "line" ? Subposition::kLine : Subposition::kBlock);
      } else {
        lines_.fail("unknown kind of position " + quotation(word));
      }
    }
    if (subpositions_.empty()) subpositions_.push_back(Subposition::kLine);
  }

  void read_events(std::string_view value) {
    columns_.clear();
    for (std::string_view name; !(name = take_word(value)).empty();) {
      std::size_t event = profile_.find_event(name);
      if (event == kNone) {
        event = profile_.events.size();
        if (event == kMaxEvents) lines_.fail(fmt::format("more than the limit of {} events", kMaxEvents));
        profile_.events.push_back({std::string(name)});
      }
      if (std::count(columns_.begin(), columns_.end(), event) != 0) {
        lines_.fail("the event " + quotation(name) + " is listed twice");
      }
      columns_.push_back(event);
    }
    if (columns_.empty()) lines_.fail("the 'events:' line names no event");
    costs_.resize(profile_.events.size());
  }

  void check_totals(std::string_view value) {
    const CostSpan stated = take_costs(value);
    has_totals_ = true;
    if (!writes_totals()) return;
    for (std::size_t event = 0; event < profile_.events.size(); ++event) {
      if (cost_at(stated, event) == cost_at(part_.totals, event)) continue;
      lines_.fail(fmt::format("the total of {} is given as {}, but the cost lines add up to {}",
                              profile_.events[event].name, cost_at(stated, event),
                              cost_at(part_.totals, event)));
    }
  }

  void finish_part() {
    if (!has_totals_ && writes_totals()) {
      lines_.fail(fmt::format("the '{}:' line is missing: the file is truncated, or still being written",
                              is_cachegrind() ? "summary" : "totals"));
    }
    for (Event& event : profile_.events) event.description = long_names_[event.name];
    Part next{.pid = part_.pid, .number = part_.number, .command = part_.command};
    profile_.parts.push_back(std::exchange(part_, std::move(next)));
    in_body_ = has_totals_ = false;
    last_ = {};
  }

  void read_body_line(std::string_view key, std::string_view value) {
    in_body_ = true;
    within_command_ = false;
    if (key == "fn") {
      function_ =
          profile_.intern(Function{read_name(value, profile_.names, name_aliases_), object_, function_file_});
      file_ = function_file_;
      define(function_);
    } else if (key == "fl") {
      file_ = function_file_ = read_name(value, profile_.files, file_aliases_);
    } else if (key == "fi" || key == "fe") {
      file_ = read_name(value, profile_.files, file_aliases_);
    } else if (key == "ob") {
      object_ = read_name(value, profile_.objects, object_aliases_);
      has_callgrind_lines_ = true;
    } else if (key == "cfn" || key == "jfn") {
      target_.name = read_name(value, profile_.names, name_aliases_);
    } else if (key == "cfi" || key == "cfl" || key == "jfi") {
      target_.file = read_name(value, profile_.files, file_aliases_);
    } else if (key == "cob") {
      target_.object = read_name(value, profile_.objects, object_aliases_);
    } else if (key == "calls") {
      read_call(value);
    } else if (key == "jump" || key == "jcnd") {
      read_jump(value, key == "jcnd");
    } else {
      lines_.fail("unknown kind of line " + quotation(fmt::format("{}=", key)));
    }
  }

  // "name", "(7) name" or "(7)".
  std::uint32_t read_name(std::string_view value, NameTable& table, Aliases& aliases) {
    if (value.size() < 2 || value[0] != '(' || !is_digit(value[1])) return table.intern(value);
    value.remove_prefix(1);
    const std::uint64_t alias = lines_.take_number(value);
    if (!take_prefix(value, ")")) lines_.fail("a name's number lacks its ')'");
    skip_blanks(value);
    if (!value.empty()) return aliases[alias] = table.intern(value);
    const auto found = aliases.find(alias);
    if (found != aliases.end()) return found->second;
    // An empty name defines its number too, and some producers write one for an unknown object or file.
    if (&table == &profile_.names)
      lines_.fail(fmt::format("the name ({}) is used before it is defined", alias));
    return 0;
  }

  void read_call(std::string_view value) {
    has_callgrind_lines_ = true;
    if (target_.name) last_callee_name_ = target_.name;
    if (!last_callee_name_) lines_.fail("a 'calls=' line with no 'cfn=' line before it");
    Call call{.caller = function(), .count = lines_.take_cost(value)};
    call.target = take_target(value);
    call.callee =
        profile_.intern(Function{*last_callee_name_, target_.object.value_or(object_), call.target.file});
    std::string_view line = following_position_line("calls");
    call.position = take_own_position(line);
    call.costs = part_.pool.add(take_costs(line));
    part_.calls.push_back(call);
    target_ = {};
  }

  void read_jump(std::string_view value, bool conditional) {
    Jump jump{.function = function(), .target_function = function(), .conditional = conditional};
    jump.executed = jump.taken = lines_.take_cost(value);
    // Callgrind writes taken/executed. Its manual gives "executed taken".
    if (conditional && take_prefix(value, "/")) {
      jump.executed = lines_.take_cost(value);
    } else if (conditional) {
      jump.taken = lines_.take_cost(value);
    }
    jump.target = take_target(value);
    if (target_.name)
      jump.target_function = profile_.intern(Function{*target_.name, object_, jump.target.file});
    std::string_view line = following_position_line(conditional ? "jcnd" : "jump");
    jump.position = take_own_position(line);
    if (!line.empty()) part_.add_self_cost(jump.function, jump.position, take_costs(line));
    part_.jumps.push_back(jump);
    target_ = {};
  }

  std::string_view following_position_line(std::string_view key) {
    std::string_view line;
    do {
      if (!lines_.next(line)) lines_.fail(fmt::format("the file is truncated after a '{}=' line", key));
    } while (line[0] == '#');
    if (!starts_position(line[0])) lines_.fail(fmt::format("a cost line must follow a '{}=' line", key));
    return line;
  }

  FunctionId function() {
    if (function_ == kNone) define(function_ = profile_.intern(Function{0, object_, file_}));
    return function_;
  }

  void define(FunctionId id) {
    defined_.resize(profile_.functions().size());
    defined_[id] = true;
  }

  Position take_own_position(std::string_view& text) {
    in_body_ = true;
    return take_position(text, last_, file_);
  }

  // A target is relative to the last position, but does not replace it. Some producers leave it out.
  Position take_target(std::string_view& text) {
    const FileId file = target_.file.value_or(file_);
    Subpositions values = last_;
    return text.empty() ? Position{.file = file} : take_position(text, values, file);
  }

  Position take_position(std::string_view& text, Subpositions& values, FileId file) {
    Position position{.file = file};
    for (std::size_t i = 0; i < subpositions_.size(); ++i) {
      skip_blanks(text);
      if (take_prefix(text, "+")) {
        values[i] += lines_.take_number(text);
      } else if (take_prefix(text, "-")) {
        values[i] -= lines_.take_number(text);
      } else if (!take_prefix(text, "*")) {
        values[i] = lines_.take_number(text);
      }
      if (subpositions_[i] == Subposition::kInstruction) position.address = values[i];
      if (subpositions_[i] == Subposition::kLine && values[i] <= INT32_MAX) {
        position.line = static_cast<std::uint32_t>(values[i]);
      }
    }
    return position;
  }

  // In the profile's order of events; valid until the next call.
  CostSpan take_costs(std::string_view text) {
    if (columns_.empty()) lines_.fail("costs come before the 'events:' line");
    std::fill(costs_.begin(), costs_.end(), 0);
    std::size_t used = 0;
    for (std::size_t column = 0; skip_blanks(text), !text.empty(); ++column) {
      // Cachegrind once wrote a dot for zero.
      const Cost cost = take_prefix(text, ".") ? 0 : lines_.take_cost(text);
      if (!text.empty() && !is_blank(text[0]))
        lines_.fail("a cost must be a whole number, but runs on into " + quotation(text));
      if (column == columns_.size())
        lines_.fail(fmt::format("more costs than the {} events", columns_.size()));
      costs_[columns_[column]] = cost;
      used = std::max(used, columns_[column] + 1);
    }
    return {costs_.data(), used};
  }

  LineReader lines_;
  Profile profile_;
  Part part_;
  bool in_body_ = false;
  bool has_totals_ = false;
  bool has_command_ = false;
  bool within_command_ = false;
  bool has_callgrind_lines_ = false;
  std::unordered_map<std::string, std::string_view> long_names_;
  std::vector<std::size_t> columns_;  // the event of each of this part's columns
  std::vector<Subposition> subpositions_ = {Subposition::kLine};
  Aliases object_aliases_;
  Aliases file_aliases_;
  Aliases name_aliases_;
  std::vector<bool> defined_;  // by FunctionId: whether it had an fn= line

  ObjectId object_ = 0;
  FileId function_file_ = 0;
  FileId file_ = 0;
  FunctionId function_ = kNone;
  Subpositions last_ = {};
  Target target_;
  std::optional<std::uint32_t> last_callee_name_;
  Costs costs_;
};

}  // namespace

Profile parse_callgrind(std::string_view bytes, std::string_view name) {
  return CallgrindParser(bytes, name).parse();
}

}  // namespace mylna::profile
