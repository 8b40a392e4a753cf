#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "options/options.h"
#include "options/value.h"

// An option is one row, which yields its parsing, help, man page, completion and documentation.
namespace mylna::options {

enum class State {
  kImplemented,
  kOurs,      // implemented, and unknown to Valgrind
  kNoEffect,  // accepted; the help says why it has no meaning here
  kRefused,   // the help says why
};

// Short names for the parameters of a row's function, which keep the tables readable.
using O = Options&;
using V = const Value&;

struct Row {
  // As the user writes it: "-q", "--xml=no|yes", "--num-callers=<number>", "--separate-recs<n>=<function>";
  // "--gdb[=no|yes]" if the bare name means yes; "--vgdb-stop-at=startup|exit,..." for a list.
  std::string_view form;
  std::string_view default_value;
  std::string_view help;
  void (*apply)(O, V) = nullptr;
  State state = State::kImplemented;
  bool dynamic = false;  // may change while the program runs

  constexpr std::string_view name() const { return form.substr(0, form.find_first_of("=[<")); }
  constexpr bool takes_value() const { return form.find('=') != std::string_view::npos; }
  constexpr bool value_is_optional() const { return form.ends_with(']'); }
  constexpr bool is_numbered() const { return form.substr(name().size()).starts_with('<'); }
  std::string_view words() const;  // empty unless the value is one of some words
};

constexpr Row ours(Row row) {
  row.state = State::kOurs;
  return row;
}
constexpr Row dynamic(Row row) {
  row.dynamic = true;
  return row;
}
constexpr Row no_effect(std::string_view form, std::string_view reason) {
  return {form, "", reason, nullptr, State::kNoEffect};
}
constexpr Row refused(std::string_view form, std::string_view reason) {
  return {form, "", reason, nullptr, State::kRefused};
}

struct Section {
  std::string_view title;
  std::string_view tools;  // as in "callgrind|cachegrind"
  std::span<const Row> rows;
  bool debugging = false;  // shown by --help-debug only

  bool is_for(std::string_view tool) const;
};
inline constexpr std::string_view kEveryTool;

// What a tool adds to the command line. Its rows set Options::tool_file and Options::of_tool().
struct ToolFlags {
  std::vector<Section> sections;
  std::string_view default_file;  // of Options::tool_file, as in "dhat.out.%p"
  void (*prepare)(O) = nullptr;   // before any flag is read, to change the defaults of the common ones
};
// Before anything is parsed. `name` must last.
void add_tool(std::string_view name, const ToolFlags& flags);
std::vector<std::string_view> tool_names();
void apply_tool_defaults(Options& options);

std::span<const Section> core_sections();
std::span<const Section> tool_sections();
std::span<const Section> compatibility_sections();
std::vector<Section> all_sections();

}  // namespace mylna::options
