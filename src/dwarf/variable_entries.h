#pragma once

#include <vector>

#include "debuginfo/variables.h"
#include "dwarf/entries.h"

// Reading variables. Those that move about, or lie in pieces, are left out.
namespace mylna::dwarf {

struct FrameEntries {
  debuginfo::FunctionVariables frame;
  std::vector<Dwarf_Die> entries;  // one for each variable
};

// Where a function's entry lies.
struct FunctionEntry {
  Dwarf_Die function;
  Dwarf_Die unit;  // with the producer and the language
  const PackagedUnit* packaged;
  Address start;
};

// `bias` is added to addresses. Nothing for a language whose frames move or are not its own.
std::optional<FrameEntries> read_frame_entries(FunctionEntry function, Address bias);

// The variables with fixed addresses of a whole file, which takes one pass over all of its entries.
class GlobalVariables {
 public:
  explicit GlobalVariables(Dwarf* dwarf);

  std::optional<debuginfo::Place> place_at(Address address, Address bias) const;

 private:
  struct Global {
    Address start;
    Dwarf_Die entry;
  };
  void collect(Dwarf_Die& scope, int depth);

  std::vector<Global> globals_;  // by address
};

debuginfo::Place place_in(debuginfo::Variable variable, Dwarf_Die entry, std::uint64_t offset);

}  // namespace mylna::dwarf
