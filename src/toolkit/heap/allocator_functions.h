#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "debuginfo/elf_image.h"
#include "guest/modules.h"

// The malloc and new families, and what jemalloc, tcmalloc, mimalloc and TBB add to them.
namespace mylna::toolkit {

enum class Family : std::uint8_t { kMalloc, kNew, kNewArray };

struct AllocatorFunction {
  // A pool is one of mimalloc's heaps or jemalloc's arenas: its blocks can be freed together.
  enum class Operation : std::uint8_t {
    kAllocate,
    kReallocate,
    kFree,
    kUsableSize,
    kRoundSize,
    kExpand,  // gives the pointer back if the block is large enough as it is
    kOwns,
    kSetDefaultPool,
    kDeletePool,  // its blocks live on
    kDestroyPool,
    kControl,  // jemalloc's, which destroys pools too
    kNextInPool,
    kInGuest,  // intercepts/mimalloc_functions.c does it with the others
  };
  enum Trait : std::uint16_t {
    kZeroes = 1 << 0,
    kStoresResult = 1 << 1,  // through its first argument, and returns an error number
    kPageAligned = 1 << 2,
    kWholePages = 1 << 3,
    kLooseAlignment = 1 << 4,  // rounds it up to a power of two
    kJemallocFlags = 1 << 5,   // the alignment argument holds them
    kAnyFamily = 1 << 6,       // it fails like new, and free takes its blocks
    kFreesOnFailure = 1 << 7,
    kIgnoresStrangers = 1 << 8,  // a pointer from elsewhere is no error
    // What a size of 0 means is up to the C library, unless one of these says it.
    kKeepsEmpty = 1 << 9,
    kGivesNullForEmpty = 1 << 10,
  };
  static constexpr std::int8_t kNo = -1;

  std::string_view symbol;
  std::string_view display;  // in messages
  Operation operation;
  Family family;
  // A letter for each: pointer, size, n (count), alignment, offset of the aligned byte, flags of jemalloc's,
  // heap (pool), result, this.
  std::string_view parameters;
  std::int8_t pointer, size, count, alignment, offset, pool;  // their indexes
  std::uint16_t traits;

  bool has(Trait trait) const { return (traits & trait) != 0; }
  bool defines_empty() const { return (traits & (kKeepsEmpty | kGivesNullForEmpty)) != 0; }
};

constexpr AllocatorFunction allocator_function(std::string_view symbol, std::string_view display,
                                               AllocatorFunction::Operation operation, Family family,
                                               std::string_view parameters, int traits = 0) {
  const auto index = [parameters](char letter) { return static_cast<std::int8_t>(parameters.find(letter)); };
  const bool has_flags = index('f') != AllocatorFunction::kNo;
  if (has_flags) traits |= AllocatorFunction::kJemallocFlags;
  if (parameters.starts_with('r')) traits |= AllocatorFunction::kStoresResult;
  return {symbol,     display,    operation,
          family,     parameters, index('p'),
          index('s'), index('n'), index(has_flags ? 'f' : 'a'),
          index('o'), index('h'), static_cast<std::uint16_t>(traits)};
}

std::span<const AllocatorFunction> allocator_functions();

enum class AllocatorLibrary : std::uint8_t { kAny, kJemalloc, kTcmalloc, kMimalloc, kTbb, kCount };

struct AllocatorName {
  std::uint8_t function;     // an index of allocator_functions()
  AllocatorLibrary library;  // the one that has this name for it
};
std::optional<AllocatorName> match_allocator_name(std::string_view symbol);

// Whether the module holds a C library: it may be a static program, or musl's dynamic linker.
bool is_c_library(const guest::Module& module, const debuginfo::ElfImage& image);

}  // namespace mylna::toolkit
