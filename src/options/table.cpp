#include "options/table.h"

namespace mylna::options {

std::string_view Row::words() const {
  if (!takes_value()) return {};
  const std::string_view value = form.substr(form.find('=') + 1);
  return value.starts_with('<') ? std::string_view() : value.substr(0, value.find_first_of(",]"));
}

std::vector<Section> all_sections() {
  std::vector<Section> sections;
  for (const auto group : {core_sections(), tool_sections(), compatibility_sections()}) {
    sections.insert(sections.end(), group.begin(), group.end());
  }
  return sections;
}

}  // namespace mylna::options
