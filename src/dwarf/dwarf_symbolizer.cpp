#include "dwarf/dwarf_symbolizer.h"

#include <dwarf.h>

#include <algorithm>

#include "debuginfo/symbol_index.h"
#include "dwarf/compile_unit.h"
#include "dwarf/dwarf_file.h"

namespace mylna::dwarf {

using debuginfo::Frame;
using debuginfo::Module;

class DwarfSymbolizer::File {
 public:
  File(const std::string& path, const debuginfo::SymbolizerSettings& settings) : settings_(settings) {
    std::vector<debuginfo::ElfImage> images;
    if (const auto image = debuginfo::open_module_image(path)) {
      images.push_back(*image);
      unread_ = ElfFile{path, *image};
      if (!unread_->has_dwarf()) {
        unread_ = find_debug_file(*unread_, settings);
        if (unread_) images.push_back(unread_->image);
      }
    }
    symbols_.emplace(std::move(images), settings.name_plt_stubs);
  }

  debuginfo::SymbolIndex& symbols() { return *symbols_; }

  // Overwrites the first elements of `buffer`, whose strings keep their memory from call to call.
  std::span<const Frame> resolve(const Module& module, Address pc, std::vector<Frame>& buffer) {
    static const SourceFile kNoFile;
    const Address address = pc - module.bias;
    CompileUnit* unit = unit_at(address);
    CompileUnit::Scope* scope = unit ? unit->innermost_scope(address) : nullptr;
    SourceLine where = unit ? unit->line_at(address) : SourceLine{&kNoFile};

    std::size_t count = 0;
    const auto add_frame = [&](bool inlined) -> Frame& {
      if (count == buffer.size()) buffer.push_back({.object = module.path});
      Frame& frame = buffer[count++];
      frame.pc = pc;
      frame.directory = where.file->directory;
      frame.file = where.file->name;
      frame.line = where.line;
      frame.inlined = inlined;
      frame.plain_name.clear();
      return frame;
    };
    for (; scope != nullptr && scope->caller; scope = unit->caller_of(*scope)) {
      if (!settings_.inlined_frames) continue;
      if (count + 1 < debuginfo::kMaxFramesPerAddress) {
        Frame& frame = add_frame(true);
        set_names(frame, unit->name_of(*scope));
        frame.plain_name = unit->name_of(*scope).plain;
      }
      where = scope->call_site;
    }
    Frame& real = add_frame(false);
    if (!symbols_->name_function(module, real) && scope != nullptr) {
      set_names(real, unit->name_of(*scope));
      real.function_start = scope->start + module.bias;
    }
    for (std::size_t i = 0; i < count; ++i) buffer[i].function_start = real.function_start;
    return {buffer.data(), count};
  }

 private:
  struct LazyUnit {
    Dwarf_Die die;
    std::unique_ptr<CompileUnit> unit;
  };

  static void set_names(Frame& frame, const FunctionName& name) {
    frame.function = name.qualified;
    frame.linkage_name = name.linkage;
  }

  CompileUnit* unit_at(Address address) {
    if (unread_) {
      if (unread_->has_dwarf()) index_units(*unread_);
      unread_.reset();
    }
    const auto range = unit_ranges_.find(address);
    if (!range) return nullptr;
    LazyUnit& lazy = units_[unit_of_range_[*range]];
    if (!lazy.unit) lazy.unit = std::make_unique<CompileUnit>(lazy.die, names_);
    return lazy.unit.get();
  }

  // From the units' own ranges, since clang writes no .debug_aranges.
  void index_units(const ElfFile& file) {
    Dwarf* dwarf = file_.emplace(file).dwarf();
    if (dwarf == nullptr) return;
    if (const auto alt = find_alt_file(file, settings_)) dwarf_setalt(dwarf, alt_file_.emplace(*alt).dwarf());

    std::vector<Range> ranges;
    std::uint8_t type = 0;
    Dwarf_Die die;
    for (Dwarf_CU* unit = nullptr; dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &die, nullptr) == 0;) {
      if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
      for_each_range(die, [&](Range range) { ranges.push_back(range); });
      unit_of_range_.resize(ranges.size(), units_.size());
      units_.push_back({die});
    }
    // Every unit that had a copy of an inline function may claim it; the linker kept the first.
    std::reverse(ranges.begin(), ranges.end());
    std::reverse(unit_of_range_.begin(), unit_of_range_.end());
    unit_ranges_ = debuginfo::RangeMap(ranges);
  }

  const debuginfo::SymbolizerSettings& settings_;
  std::optional<debuginfo::SymbolIndex> symbols_;
  std::optional<ElfFile> unread_;  // where the DWARF is, until code is first looked up
  std::optional<DwarfFile> alt_file_;
  std::optional<DwarfFile> file_;
  FunctionNames names_;
  std::vector<LazyUnit> units_;
  std::vector<std::size_t> unit_of_range_;
  debuginfo::RangeMap unit_ranges_;
};

DwarfSymbolizer::DwarfSymbolizer(debuginfo::SymbolizerSettings settings) : settings_(std::move(settings)) {
  settings_.debug_root = settings_.effective_debug_root();
}

DwarfSymbolizer::~DwarfSymbolizer() = default;

DwarfSymbolizer::File& DwarfSymbolizer::file_of(const Module& module) {
  std::unique_ptr<File>& file = files_[module.path];
  if (!file) file = std::make_unique<File>(module.path, settings_);
  return *file;
}

void DwarfSymbolizer::resolve_each(const Module& module, std::span<const Address> pcs, const Visitor& visit) {
  const std::lock_guard lock(mutex_);
  File& file = file_of(module);
  std::vector<Frame> buffer;
  for (std::size_t index = 0; index < pcs.size(); ++index)
    visit(index, file.resolve(module, pcs[index], buffer));
}

std::optional<debuginfo::DataSymbol> DwarfSymbolizer::data_symbol(const Module& module, Address address) {
  const std::lock_guard lock(mutex_);
  return file_of(module).symbols().data_symbol(module, address);
}

}  // namespace mylna::dwarf
