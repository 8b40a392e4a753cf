#pragma once

#include <string_view>
#include <unordered_map>

#include "tool/process.h"

namespace mylna::toolkit {

// Leads the C library's string functions, which read whole vectors past the ends of strings, to ours in
// mylna-intercepts.so, which touch exactly the bytes that the standard names. The tool loads that object;
// an Allocator does so too.
class StringFunctions {
 public:
  explicit StringFunctions(tool::Process& process) : process_(process) {}

  // For every module.
  void on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image);
  // Of our function with that name, once our object is loaded.
  Address address_of(std::string_view name) const { return targets_.at(name).address; }
  tool::Process& process() const { return process_; }

 private:
  struct Target {
    const tool::Process* process;
    Address address;
  };

  static void resolve_to(guest::Thread& thread, const tool::Site& site);
  void attach(const guest::Module& ours, const debuginfo::ElfImage& image);
  void redirect(const guest::Module& c_library, const debuginfo::ElfImage& image);

  tool::Process& process_;
  std::unordered_map<std::string_view, Target> targets_;   // by the C library's names
  std::unordered_map<std::string_view, Address> imports_;  // our object's slots for its functions
};

}  // namespace mylna::toolkit
