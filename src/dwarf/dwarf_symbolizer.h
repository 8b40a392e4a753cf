#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "debuginfo/symbolizer.h"

namespace mylna::dwarf {

// Reads debug information in this process, with elfutils: a file at the first lookup in it, and a
// compilation unit at the first lookup in that.
class DwarfSymbolizer final : public debuginfo::Symbolizer {
 public:
  explicit DwarfSymbolizer(debuginfo::SymbolizerSettings settings = {});
  ~DwarfSymbolizer() override;

  void resolve_each(const debuginfo::Module& module, std::span<const Address> pcs,
                    const Visitor& visit) override;
  std::optional<debuginfo::DataSymbol> data_symbol(const debuginfo::Module& module, Address address) override;

 private:
  class File;
  File& file_of(const debuginfo::Module& module);

  debuginfo::SymbolizerSettings settings_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::unique_ptr<File>> files_;
};

}  // namespace mylna::dwarf
