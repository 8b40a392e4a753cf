#include "options/table.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace mylna::options {
namespace {

std::map<std::string_view, ToolFlags>& added_tools() {
  static std::map<std::string_view, ToolFlags> tools;
  return tools;
}

}  // namespace

bool Section::is_for(std::string_view tool) const {
  return tools == kEveryTool || std::ranges::count(split(tools, '|'), tool) != 0;
}

void add_tool(std::string_view name, const ToolFlags& flags) { added_tools()[name] = flags; }

std::vector<std::string_view> tool_names() {
  std::vector<std::string_view> names;
  const auto add = [&](std::string_view name) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  };
  for (const Section& section : tool_sections()) std::ranges::for_each(split(section.tools, '|'), add);
  add("none");
  for (const auto& tool : added_tools()) add(tool.first);
  return names;
}

void apply_tool_defaults(Options& options) {
  const auto tool = added_tools().find(options.tool);
  if (tool == added_tools().end()) return;
  options.tool_file = FilePattern(std::string(tool->second.default_file));
  if (tool->second.prepare != nullptr) tool->second.prepare(options);
}

std::vector<Section> all_sections() {
  std::vector<Section> sections;
  const auto add = [&](std::span<const Section> group) {
    sections.insert(sections.end(), group.begin(), group.end());
  };
  add(core_sections());
  add(tool_sections());
  for (const auto& tool : added_tools()) add(tool.second.sections);
  add(compatibility_sections());
  return sections;
}

}  // namespace mylna::options
