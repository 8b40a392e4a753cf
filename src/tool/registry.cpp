#include "tool/registry.h"

#include <map>

#include "base/fatal.h"

namespace mylna::tool {
namespace {

std::map<std::string, Registration>& registrations() {
  static std::map<std::string, Registration> by_name;
  return by_name;
}

}  // namespace

void add(const Registration& registration) {
  const auto [entry, is_new] = registrations().emplace(registration.info.name, registration);
  if (!is_new) internal_failure("two tools are named " + entry->first);
  options::add_tool(entry->first, registration.flags);
}

const Registration& registered(const std::string& name) {
  const auto entry = registrations().find(name);
  if (entry == registrations().end()) internal_failure("no tool of the translator is named " + name);
  return entry->second;
}

}  // namespace mylna::tool
