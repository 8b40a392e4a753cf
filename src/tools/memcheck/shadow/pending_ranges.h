#pragma once

#include <map>
#include <optional>

#include "base/address.h"

namespace mylna::memcheck::shadow {

// The patterns that shadow is yet to be filled with, by the guest's addresses. The owner keeps each page
// either wholly pending, and inaccessible, or not at all.
class PendingRanges {
 public:
  struct Piece {
    Range range;
    int pattern;  // -1 if it is not pending
  };

  void set(Range range, std::uint8_t pattern);
  void remove(Range range);

  std::optional<Piece> find(Address address) const;
  // The longest start of the range that is all of one kind.
  Piece piece_at(Range range) const;
  std::uint64_t bytes_in(Range range) const;

  // A run is pieces with no gap between them.
  std::size_t runs() const { return runs_; }
  // For a range within a run: taking the result out does not split the run.
  Range extend_to_nearer_end(Range range) const;

 private:
  using Table = std::map<Address, Piece>;
  Table::const_iterator first_ending_after(Address address) const;
  int neighbours(Range range) const { return (find(range.start - 1) ? 1 : 0) + (find(range.end) ? 1 : 0); }

  Table pieces_;  // by start
  std::size_t runs_ = 0;
};

}  // namespace mylna::memcheck::shadow
