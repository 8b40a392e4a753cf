#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <unordered_map>

#include "debuginfo/unwind_table.h"
#include "guest/modules.h"
#include "guest/thread.h"
#include "tools/memcheck/bounds/objects/frame_layout.h"

namespace mylna::memcheck::bounds {

// A module with symbols or debug information. All is read at its first use, and stays after an unload.
// Thread-safe. What takes a thread uses a library only after saving that thread's extended state.
class CheckedModule {
 public:
  CheckedModule(const debuginfo::Module& loaded, const debuginfo::ElfImage& image, bool has_dwarf);

  // The global that holds the address, or else the room between two.
  struct Global {
    Range range;
    bool exists;
  };
  Global global_at(guest::Thread* thread, Address address);
  // Whether both ends are labels such as __bss_start and _end. Only for after global_at().
  bool spans_sections(Range range) const;
  // Null if the debug information has no such function.
  const FrameLayout* layout_at(guest::Thread* thread, Address pc);

  const debuginfo::SourceText& source_at(Address pc);
  const std::optional<debuginfo::Place>& global_place(Address address);
  std::optional<Range> function_at(Address pc);
  // Whether the function is std::array's operator[].
  bool is_accessor(Address function);
  // Its words never change once code runs.
  bool is_offset_table(Address address) const { return offset_table_.contains(address); }

  bool is_stub(Address pc) const { return stubs_.contains(pc); }
  // Lets go of the file.
  void unload();

  const debuginfo::Module module;
  const bool has_variables;

 private:
  struct KnownLayout {
    Address pc;
    const FrameLayout* layout;
  };
  void read_symbols();
  const FrameLayout* read_layout(Address pc);

  Range offset_table_;
  Range stubs_;  // the sections of the PLT
  std::atomic<bool> has_read_symbols_ = false;
  std::vector<Range> globals_;  // by address, with overlaps joined
  std::vector<Address> section_labels_;
  std::vector<Address> accessors_;
  std::array<std::atomic<const KnownLayout*>, 509> recent_layouts_{};

  std::recursive_mutex mutex_;
  std::optional<debuginfo::UnwindTable> functions_;
  std::unordered_map<Address, KnownLayout> layouts_by_pc_;
  std::unordered_map<Address, std::optional<FrameLayout>> layouts_;  // by the start of a piece of code
  std::unordered_map<Address, debuginfo::SourceText> sources_;
  std::unordered_map<Address, std::optional<debuginfo::Place>> places_;
};

// It uses no library. Only modules below 2 GiB are checked, which is where they are put while there is room.
CheckedModule* checked_module_at(Address address);
void add_checked_module(const guest::Module& module, const debuginfo::ElfImage& image);
void remove_checked_module(const guest::Module& module);

}  // namespace mylna::memcheck::bounds
