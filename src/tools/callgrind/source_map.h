#pragma once

#include "profile/part_builder.h"
#include "tool/process.h"
#include "tools/callgrind/thread_area.h"

namespace mylna::callgrind {

// Names and lines of the guest's code. Each address is looked up once.
class SourceMap {
 public:
  explicit SourceMap(tool::Process& process) : process_(process) {}

  // Addresses are looked up in bulk, at the next question.
  void expect(const Function& function, Address pc);
  // The innermost first; the last has the name of the real function. Valid until the next question.
  std::span<const profile::SourceFrame> frames(const Function& function, Address pc);
  bool has_lines(const Function& function);
  std::string_view name(const Function& function);
  // As Callgrind has it: fib'2'main.
  std::string name(const Context& context);

 private:
  struct Frames {
    std::uint32_t first = 0, count = 0;
  };
  struct Object {
    std::unordered_map<Address, Frames> frames;
    std::vector<Address> expected;
    std::optional<std::map<Address, std::string>> stub_names;
  };

  void look_up(const debuginfo::Module& module, Object& object);
  std::string stub_name(const Function& function);
  std::string_view keep(std::string_view text) { return strings_[strings_.intern(text)]; }

  tool::Process& process_;
  std::unordered_map<const debuginfo::Module*, Object> objects_;
  std::vector<profile::SourceFrame> frames_;
  profile::NameTable strings_;
};

}  // namespace mylna::callgrind
