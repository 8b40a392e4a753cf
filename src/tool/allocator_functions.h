#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "debuginfo/elf_image.h"
#include "guest/modules.h"

// The malloc and new families, and where a program and its libraries define them.
namespace mylna::tool {

enum class Family : std::uint8_t { kMalloc, kNew, kNewArray };

struct AllocatorFunction {
  enum class Operation : std::uint8_t {
    kAllocate,
    kReallocate,
    kFree,
    kUsableSize,
    kRoundSize,
    kResizeInPlace
  };
  enum Trait : std::uint8_t {
    kZeroes = 1,
    kStoresResult = 2,  // through its first argument, and returns an error number
    kPageAligned = 4,
    kWholePages = 8,
    kLooseAlignment = 16,  // rounds it up to a power of two
    kJemallocFlags = 32,   // the alignment argument holds them
  };
  static constexpr std::int8_t kNo = -1;

  std::string_view symbol;
  std::string_view display;  // in messages
  Operation operation;
  Family family;
  // Which argument holds each. A pointer to free is always the first.
  std::int8_t size = kNo, count = kNo, alignment = kNo;
  std::uint8_t traits = 0;

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

std::span<const AllocatorFunction> allocator_functions();

struct FoundAllocator {
  Address address;
  std::uint8_t function;  // an index of allocator_functions()
  // Several functions share the address, so that a call says nothing of family, size or alignment.
  bool ambiguous;
  // The allocator has other entry points, and their blocks are its own to free.
  bool has_own_blocks;
};

// Sees the modules in the order that they are loaded.
class AllocatorFinder {
 public:
  std::vector<FoundAllocator> find(const guest::Module& module, const debuginfo::ElfImage& image);

 private:
  // A program's own operators keep running, and so must the library's forms that call them.
  bool program_has_operators_ = false;
};

// Whether the module holds a C library: it may be a static program, or musl's dynamic linker.
bool is_c_library(const guest::Module& module, const debuginfo::ElfImage& image);

}  // namespace mylna::tool
