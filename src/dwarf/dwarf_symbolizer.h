#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "debuginfo/symbolizer.h"
#include "dwarf/debug_files.h"

namespace mylna::dwarf {

// Reads debug information in this process, with elfutils: a file at the first lookup in it, and a
// compilation unit at the first lookup in that.
class DwarfSymbolizer final : public debuginfo::Symbolizer {
 public:
  explicit DwarfSymbolizer(debuginfo::SymbolizerSettings settings = {}, Debuginfod* debuginfod = nullptr);
  ~DwarfSymbolizer() override;

  void resolve_each(const debuginfo::Module& module, std::span<const Address> pcs,
                    const Visitor& visit) override;
  std::optional<debuginfo::DataSymbol> data_symbol(const debuginfo::Module& module, Address address) override;
  std::optional<debuginfo::FunctionVariables> variables_of(const debuginfo::Module& module,
                                                           Address pc) override;
  std::optional<debuginfo::Place> local_place(const debuginfo::Module& module, Address pc, std::size_t index,
                                              std::uint64_t offset) override;
  std::optional<debuginfo::Place> global_place(const debuginfo::Module& module, Address address) override;
  debuginfo::SourceText source_at(const debuginfo::Module& module, Address pc) override;

  // From now on a module with this path is read from `image`, and has no names if that is nothing.
  void select(const std::string& path, const std::optional<debuginfo::ElfImage>& image);

 private:
  class File;
  File& file_of(const debuginfo::Module& module);

  debuginfo::SymbolizerSettings settings_;
  DebugFiles debug_files_;
  std::recursive_mutex mutex_;
  std::map<std::pair<std::string, const void*>, std::unique_ptr<File>> files_;  // by the address of the image
  std::unordered_map<std::string, File*> selected_;
};

}  // namespace mylna::dwarf
