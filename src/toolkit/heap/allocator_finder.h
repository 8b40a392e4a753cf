#pragma once

#include <vector>

#include "options/options.h"
#include "report/log.h"
#include "toolkit/heap/allocator_functions.h"

// Where a program and its libraries define the allocator functions.
namespace mylna::toolkit {

struct FoundAllocator {
  Address address;
  std::uint8_t function;  // an index of allocator_functions()
  // Several functions share the address, so that a call says nothing of family, size or alignment.
  bool ambiguous;
  // The allocator has other entry points, and their blocks are its own to free.
  bool has_own_blocks;
  // Its pools are its own too, so a function of theirs is served only for a block of ours.
  bool keeps_pools;
  // Its errno is not known, so a call that must fail is left to it.
  bool fails_by_itself;
  Address errno_location;  // that of its C library, if it is one; there may be several
  Address replacement;     // for Operation::kInGuest
};

struct ModuleAllocators {
  std::vector<FoundAllocator> functions;
  // It has operators that are not replaced, so its calls of malloc and free may stand for new and delete.
  bool hides_operators = false;
  bool is_static_glibc = false;
  // For a static program without symbols.
  bool is_stripped_glibc = false;
  bool is_opaque = false;  // no allocator has been found
};

// `fate` is what the tool would have done with it.
void warn_of_opaque_heap(const report::Log& log, std::string_view fate);

// Sees the modules in the order that they are loaded.
class AllocatorFinder {
 public:
  explicit AllocatorFinder(const options::Options& options) : options_(options) {}

  ModuleAllocators find(const guest::Module& module, const debuginfo::ElfImage& image);

 private:
  void add_guest_functions(std::vector<FoundAllocator>& found);

  const options::Options& options_;
  std::vector<Address> ours_;  // in the intercepts object, by index of allocator_functions()
  // A program's own operators keep running, and so must the library's forms that call them.
  bool program_has_operators_ = false;
};

}  // namespace mylna::toolkit
