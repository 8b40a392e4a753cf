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
  // The C++ library lets threads share `cout` and its kin, and fills the caches of `ctype` without a lock.
  bool races_by_design(Address address, const Site& one, const Site& other);
  bool is_cxx_library_data(Address address);

 private:
  struct Module {
    guest::Module module;
    bool is_runtime;
    bool is_cxx_library;
    bool may_have_lines;
    std::unique_ptr<PrivateFrames> frames;
  };

  Module* module_at(Address address);
  void add_library(Range range);
  void add_standard_streams(const guest::Module& module, const debuginfo::ElfImage& image);
  bool fills_ctype_cache(Address pc);

  tool::Process& process_;
  std::array<Range, 64> libraries_;
  std::atomic<std::size_t> library_count_ = 0;
  Range ours_, syscall_function_;
  std::vector<Range> scanning_functions_;  // of a C library that is not known as a whole

  std::mutex mutex_;
  std::map<Address, Module> modules_;  // by their ends
  AtomicSources sources_;
  std::unordered_map<Address, bool> atomic_variables_, ctype_sites_;
  std::vector<Range> shared_objects_;  // the standard streams, and a static library's classic `ctype`
};

}  // namespace mylna::helgrind
