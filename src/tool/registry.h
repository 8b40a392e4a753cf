#pragma once

#include <memory>

#include "options/table.h"
#include "tool/process.h"

// The tools of this build. Each folder of src/tools defines `void mylna::FOLDER::register_tool()`, which
// calls tool::add(); the build generates the list of them.
namespace mylna::tool {

struct Registration {
  report::ToolInfo info;
  // Called before anything is mapped.
  std::unique_ptr<Tool> (*make)(Process&);
  bool replaces_malloc = false;  // what VALGRIND_REPLACES_MALLOC answers
  options::ToolFlags flags;
  // NAME=VALUE for this executable, unless the user has set that name; may return null.
  const char* (*default_variable)(const std::string& executable) = nullptr;
};

template <class T>
std::unique_ptr<Tool> make(Process& process) {
  return std::make_unique<T>(process);
}

void add(const Registration& registration);
// Of a name that the options' parser has accepted.
const Registration& registered(const std::string& name);

// Generated, in the library mylna_tools.
void register_all();

}  // namespace mylna::tool
