#pragma once

#include <map>
#include <optional>

#include "sampler/code_object.h"
#include "sampler/proc.h"

namespace mylna::sampler {

struct CodeLocation {
  CodeObject* object = nullptr;
  Address address = 0;  // the object's own

  bool operator==(const CodeLocation&) const = default;
};

// The executable mappings of one process. A file is opened when a sample first falls into it.
class CodeMap {
 public:
  CodeMap(CodeObjects& objects, pid_t process) : objects_(&objects), process_(process) {}

  CodeMap forked_as(pid_t child) const;
  // Replaces what it overlaps.
  void add(const proc::CodeMapping& mapping);
  // Replaces all with what /proc shows for one of the process's threads.
  void reload(pid_t thread);
  void clear() { entries_.clear(); }

  std::optional<CodeLocation> find(Address address);

 private:
  struct Entry {
    proc::CodeMapping mapping;
    CodeObject* object = nullptr;
    Address bias = 0;
  };

  CodeObjects* objects_;
  pid_t process_;
  std::map<Address, Entry> entries_;  // by their ends
};

}  // namespace mylna::sampler
