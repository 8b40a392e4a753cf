#pragma once

#include <functional>

#include "base/arena.h"
#include "guest/layout.h"
#include "ir/sequence.h"

namespace mylna::toolkit {

namespace detail {
// Uses no library, and gives the pages of a long stretch back.
void zero_shadow(Range bytes);
void for_each_resident_stretch(Range bytes, const std::function<void(Range)>& visit);
std::uint8_t* reserve_segment_shadow(std::uint64_t bytes);
}  // namespace detail

// One Cell for every kGranule bytes of the guest's. Cells start as zeros, and take memory only where they are
// written. Threads share them, with no lock. An address outside the guest's space gets some other's cell.
template <class Cell, std::uint64_t kGranule>
class ShadowMap {
  static_assert((kGranule & (kGranule - 1)) == 0);

 public:
  static constexpr Address kAddressMask = guest::kGuestEnd - kGranule;

  // Both throw Error if there is no address space for it.
  static ShadowMap for_helpers() { return ShadowMap(reserve_memory(kBytes)); }
  // At the base of %gs, where translated code finds it. A tool can have one of these.
  static ShadowMap for_translated_code() {
    static_assert(sizeof(Cell) % kGranule == 0 && sizeof(Cell) <= 3 * kGranule);
    return ShadowMap(detail::reserve_segment_shadow(kBytes));
  }

  Cell& operator[](Address address) const { return cells_[address % guest::kGuestEnd / kGranule]; }

  // The first bytes of the cell for the address in a temporary, which is left with the granule's start.
  // Value::part reaches the cell's fields and the following cells.
  // `mask` is a place that holds kAddressMask, which fits no immediate.
  static ir::Value locate(ir::Sequence& code, ir::Value address, ir::Value mask) {
    constexpr int kRatio = sizeof(Cell) / kGranule;
    code.bit_and(address, mask);
    const ir::Value cell = ir::in_segment(ir::memory_at(address));
    return kRatio == 1 ? cell : cell.indexed(address, kRatio - 1);
  }

  // Zeroes the cells of all granules that the range touches. It uses no library.
  void clear(Range range) const { detail::zero_shadow(bytes_of(range)); }

  // Visits the parts of a range whose cells may not be zero, at little cost for the rest. Cells that are
  // swapped out are passed over.
  void for_each_used(Range range, const std::function<void(Range)>& visit) const {
    detail::for_each_resident_stretch(bytes_of(range), [&](Range bytes) {
      const Address first = bytes.start - address_of(cells_), end = bytes.end - address_of(cells_);
      visit(range.clipped_to(
          {first / sizeof(Cell) * kGranule, (end + sizeof(Cell) - 1) / sizeof(Cell) * kGranule}));
    });
  }

 private:
  // An access at the very end may reach some cells further.
  static constexpr std::uint64_t kBytes = guest::kGuestEnd / kGranule * sizeof(Cell) + 16 * kPageSize;

  explicit ShadowMap(std::uint8_t* memory) : cells_(reinterpret_cast<Cell*>(memory)) {}

  Range bytes_of(Range range) const {
    range = range.clipped_to(guest::kGuestSpace);
    if (range.empty()) return {};
    return {address_of(cells_ + range.start / kGranule), address_of(cells_ + (range.end - 1) / kGranule + 1)};
  }

  Cell* cells_;
};

}  // namespace mylna::toolkit
