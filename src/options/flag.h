#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "options/value.h"

// In every program a flag is one row, which yields its parsing, help, man page and completion.
namespace mylna::options {

enum class State {
  kImplemented,
  kOurs,      // implemented, and unknown to Valgrind
  kNoEffect,  // accepted; the help says why it has no meaning here
  kRefused,   // the help says why
};

// A row without the type of its program's settings.
struct Flag {
  // As the user writes it: "-q", "--xml=no|yes", "--num-callers=<number>", "--separate-recs<n>=<function>";
  // "--gdb[=no|yes]" if the value may be left out; "--vgdb-stop-at=startup|exit,..." for a list;
  // "-I, --include=<folder>" with a short form.
  std::string_view form;
  std::string_view default_value;
  std::string_view help;
  State state = State::kImplemented;
  std::function<void(const Value&)> apply;  // empty if it has no effect, or is only described

  std::string_view short_name() const { return form.substr(0, form.substr(2).starts_with(", ") ? 2 : 0); }
  std::string_view long_form() const { return form.substr(short_name().empty() ? 0 : 4); }
  std::string_view name() const { return long_form().substr(0, long_form().find_first_of("=[<")); }
  bool takes_value() const { return form.find('=') != std::string_view::npos; }
  bool needs_value() const { return takes_value() && !form.ends_with(']'); }
  bool is_numbered() const { return long_form().substr(name().size()).starts_with('<'); }
  bool has_effect() const { return state == State::kImplemented || state == State::kOurs; }
  // Empty unless the value is one of some words.
  std::string_view words() const {
    const std::string_view value = takes_value() ? form.substr(form.find('=') + 1) : "";
    return value.starts_with('<') ? std::string_view() : value.substr(0, value.find_first_of(",]"));
  }
};

template <class Settings>
struct RowOf {
  std::string_view form;
  std::string_view default_value;
  std::string_view help;
  void (*apply)(Settings&, const Value&) = nullptr;
  State state = State::kImplemented;
  bool dynamic = false;  // may change while the program runs

  // It sets `settings`, if there are any.
  Flag flag(Settings* settings = nullptr) const {
    if (apply == nullptr || settings == nullptr) return {form, default_value, help, state};
    return {form, default_value, help, state,
            [set = apply, settings](const Value& value) { set(*settings, value); }};
  }
};

struct FlagGroup {
  std::string_view title;
  std::vector<Flag> flags;
  std::string_view tools;  // the values of --tool that it is for, as in "callgrind|cachegrind"; empty for all
};

template <class Rows, class Settings = std::nullptr_t>
FlagGroup group_of(std::string_view title, const Rows& rows, Settings settings = nullptr) {
  FlagGroup group{title};
  for (const auto& row : rows) group.flags.push_back(row.flag(settings));
  return group;
}

}  // namespace mylna::options
