#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "debuginfo/symbolizer.h"

namespace mylna::guest {

struct Module : debuginfo::Module {
  enum class Role : std::uint8_t { kProgram, kInterpreter, kLibrary, kOurs };

  Role role = Role::kLibrary;
  std::string soname;

  // As in Valgrind, a module without a soname is called NONE.
  bool soname_matches(std::string_view pattern) const;
};

// The ELF files that the guest has loaded. Unloaded ones stay, since recorded stacks refer to them.
// Thread-safe.
class Modules {
 public:
  using Pointer = std::shared_ptr<const Module>;

  // Returns null if it is loaded already.
  Pointer add(Module module);
  // Returns those that `range` covered.
  std::vector<Pointer> unload(Range range);

  // The module at `address`, or else the one that was there last.
  Pointer find(Address address) const;
  // In the order of their loading.
  std::vector<Pointer> loaded() const;

 private:
  struct Loaded {
    Pointer module;
    std::uint64_t serial;
  };
  struct Stretch {
    Address end;
    Pointer module;
  };
  void split_stretch_at(Address address);

  mutable std::mutex mutex_;
  std::multimap<Address, Loaded> loaded_;  // by start
  std::map<Address, Stretch> latest_;      // by start: what was loaded last at each address
  std::uint64_t load_count_ = 0;
};

}  // namespace mylna::guest
