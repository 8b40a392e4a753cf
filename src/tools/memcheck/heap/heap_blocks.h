#pragma once

#include "tools/memcheck/checker.h"
#include "tools/memcheck/shadow/shadow.h"

// The shadow of heap blocks.
namespace mylna::memcheck {

inline void fill_block_shadow(const toolkit::HeapBlock& block, std::uint8_t pattern) {
  if (block.size_class == toolkit::Heap::kLarge) [[unlikely]]
    return shadow::fill_large_block(block.range(), pattern);
  // Most blocks are a few words, for which memset's dispatch is most of its time.
  constexpr std::uint64_t kSmall = 256;
  if (block.size > kSmall) return shadow::fill(block.range(), pattern);
  // The red zone behind it is at least 16 bytes.
  static constexpr auto kTailMask = [] {
    std::array<std::uint8_t, 32> mask{};
    std::fill_n(mask.begin(), 16, 0xFF);
    return mask;
  }();
  auto* next = reinterpret_cast<__m128i_u*>(shadow::of(block.start));
  const __m128i bytes = _mm_set1_epi8(static_cast<char>(pattern));
  for (std::uint64_t whole = block.size / 16; whole > 0; --whole) {
    _mm_storeu_si128(next++, bytes);
    asm("" : "+r"(next));  // or the compiler calls memset after all
  }
  const __m128i mask = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&kTailMask[16 - block.size % 16]));
  _mm_storeu_si128(next,
                   _mm_or_si128(_mm_and_si128(mask, bytes),
                                _mm_andnot_si128(mask, _mm_set1_epi8(static_cast<char>(shadow::kNoAccess)))));
}

}  // namespace mylna::memcheck
