#pragma once

#include <memory>
#include <unordered_map>

#include "tool/process.h"
#include "tools/helgrind/code/atomic_sources.h"
#include "tools/helgrind/code/private_frames.h"

namespace mylna::helgrind {

// What is known of the program's code without running it. Thread-safe.
class CodeMap {
 public:
  explicit CodeMap(tool::Process& process) : process_(process) {}

  void on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image);
  void on_module_unloaded(const guest::Module& module);

  // These three use no library. The first covers the dynamic linker, and the data of both where they are
  // shared objects.
  bool is_c_library(Address address) const {
    for (std::size_t index = 0; index < library_count_.load(std::memory_order_acquire); ++index) {
      if (libraries_[index].contains(address)) return true;
    }
    return false;
  }
  bool is_ours(Address pc) const { return ours_.contains(pc); }
  bool is_in_syscall_function(Address pc) const { return syscall_function_.contains(pc); }

  bool is_runtime(Address pc);
  bool reads_past_ends(Address pc) const;
  bool is_constant(Range range) const;
  PrivateFrames::Frame frame_at(Address pc);

  void look_up(const Site& site);
  // The same for stores of one module that have yet to run, unless it is known to have no lines.
  void look_up_ahead(std::span<const Site* const> stores);
  // Only of a global.
  bool is_atomic_variable(Address address);

 private:
  struct Module {
    guest::Module module;
    bool is_runtime;
    bool may_have_lines;
    std::unique_ptr<PrivateFrames> frames;
  };

  Module* module_at(Address address);
  void add_library(Range range);

  tool::Process& process_;
  std::array<Range, 64> libraries_;
  std::atomic<std::size_t> library_count_ = 0;
  Range ours_, syscall_function_;
  std::vector<Range> scanning_functions_;  // of a C library that is not known as a whole

  std::mutex mutex_;
  std::map<Address, Module> modules_;  // by their ends
  AtomicSources sources_;
  std::unordered_map<Address, bool> atomic_variables_;
};

}  // namespace mylna::helgrind
