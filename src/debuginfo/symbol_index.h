#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "debuginfo/elf_image.h"
#include "debuginfo/range_map.h"
#include "debuginfo/symbolizer.h"

namespace mylna::debuginfo {

// The file of a module, or this process's vDSO for kVdsoPath.
std::optional<ElfImage> open_module_image(const std::string& path);

// The ELF symbols of a module by address. Of several names for one thing it keeps the one that
// Valgrind prints, since suppressions match on that.
class SymbolIndex {
 public:
  // `images` are the module's file, if it could be read, and then its debug file, if there is one.
  SymbolIndex(std::vector<ElfImage> images, bool name_plt_stubs);

  // Sets the function's names and start from `frame.pc`; clears them and returns false if no symbol covers
  // it.
  bool name_function(const Module& module, Frame& frame);
  std::optional<DataSymbol> data_symbol(const Module& module, Address address);

 private:
  struct Symbol {
    Range range;
    std::string_view name;
    bool sized = true;
    std::string demangled;  // filled at first use
  };
  struct Table {
    std::vector<Symbol> symbols;
    RangeMap by_address;

    void index();
    Symbol* find(Address address);
  };

  void add_symbols(const ElfImage& image, const ElfImage::SymbolTable& table);
  void add_plt_stubs();
  const std::string& demangled(Symbol& symbol) const;

  std::vector<ElfImage> images_;
  std::deque<std::string> stub_names_;
  Table code_;
  Table data_;
  bool has_ada_ = false;
};

}  // namespace mylna::debuginfo
