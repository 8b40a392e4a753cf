#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "options/flag.h"
#include "options/options.h"

// The options of mylna itself.
namespace mylna::options {

// Short names for the parameters of a row's function, which keep the tables readable.
using O = Options&;
using V = const Value&;
using Row = RowOf<Options>;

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
