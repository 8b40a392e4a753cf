#include "dwarf/dwarf_symbolizer.h"

#include <dwarf.h>

#include <algorithm>

#include "debuginfo/symbol_index.h"
#include "dwarf/compile_unit.h"
#include "dwarf/dropped_lines.h"
#include "dwarf/dwarf_file.h"
#include "dwarf/source_lines.h"
#include "dwarf/unit_map.h"

namespace mylna::dwarf {

using debuginfo::Frame;
using debuginfo::Module;

class DwarfSymbolizer::File {
 public:
  File(const std::string& path, const std::optional<debuginfo::ElfImage>& image,
       const DebugFiles& debug_files)
      : path_(path), debug_files_(debug_files) {
    if (image) {
      images_.push_back(*image);
      unread_ = ElfFile{path, *image};
      if (!unread_->has_dwarf()) {
        unread_ = debug_files.debug_file(*unread_);
        if (const auto more = unread_ ? unread_->image : embedded_symbols(*image)) images_.push_back(*more);
      }
    }
  }

  debuginfo::SymbolIndex& symbols() {
    if (!symbols_) symbols_.emplace(std::move(images_), debug_files_.settings.name_plt_stubs);
    return *symbols_;
  }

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
      if (!debug_files_.settings.inlined_frames) continue;
      if (count + 1 < debuginfo::kMaxFramesPerAddress) {
        Frame& frame = add_frame(true);
        set_names(frame, unit->name_of(*scope));
        frame.plain_name = unit->name_of(*scope).plain;
      }
      where = scope->call_site;
    }
    Frame& real = add_frame(false);
    if (!symbols().name_function(module, real) && scope != nullptr) {
      set_names(real, unit->name_of(*scope));
      real.function_start = scope->start + module.bias;
    }
    for (std::size_t i = 0; i < count; ++i) buffer[i].function_start = real.function_start;
    return {buffer.data(), count};
  }

  std::optional<FrameEntries> frame_at(const Module& module, Address pc) {
    CompileUnit* unit = unit_at(pc - module.bias);
    const auto function = unit ? unit->function_at(pc - module.bias) : std::nullopt;
    return function ? read_frame_entries(*function, module.bias) : std::nullopt;
  }

  std::optional<debuginfo::Place> global_place(const Module& module, Address address) {
    open_dwarf();
    if (!file_ || file_->dwarf() == nullptr) return std::nullopt;
    if (!globals_) globals_.emplace(file_->dwarf());
    return globals_->place_at(address, module.bias);
  }

  debuginfo::SourceText source_at(Address address) {
    CompileUnit* unit = unit_at(address);
    if (unit == nullptr) return {};
    SourceLine where = unit->line_at(address);
    debuginfo::SourceText source{.column = where.column};
    for (const CompileUnit::Scope* scope = unit->innermost_scope(address);; scope = unit->caller_of(*scope)) {
      const int margin = source.lines.empty() && where.line > 0 ? debuginfo::SourceText::kNearbyLines : 0;
      const std::vector<std::string> lines = read_source_lines(where.file->directory + '/' + where.file->name,
                                                               where.line - margin, 2 * margin + 1);
      if (source.lines.empty()) source.nearby = lines;
      source.lines.push_back(lines[margin]);
      if (scope == nullptr || !scope->caller) return source;
      where = scope->call_site;
    }
  }

 private:
  static void set_names(Frame& frame, const FunctionName& name) {
    frame.function = name.qualified;
    frame.linkage_name = name.linkage;
  }

  static Address start_of_code(const debuginfo::ElfImage& image) {
    std::optional<Address> start;
    for (const Elf64_Shdr& section : image.sections()) {
      if ((section.sh_flags & SHF_EXECINSTR) != 0)
        start = std::min(start.value_or(~Address{0}), section.sh_addr);
    }
    return start.value_or(0);
  }

  void open_dwarf() {
    const std::optional<ElfFile> file = std::exchange(unread_, std::nullopt);
    if (!file || !file->has_dwarf()) return;
    Dwarf* dwarf = file_.emplace(*file).dwarf();
    if (dwarf == nullptr) return;
    if (const auto alt = debug_files_.supplement(*file)) dwarf_setalt(dwarf, alt_file_.emplace(*alt).dwarf());
    code_start_ = start_of_code(file->image);
    unit_map_.emplace(dwarf);
    unpackaged_ = file;
  }

  CompileUnit* unit_at(Address address) {
    open_dwarf();
    UnitMap::Unit* found = unit_map_ ? unit_map_->find(address) : nullptr;
    if (found == nullptr) return nullptr;
    std::unique_ptr<CompileUnit>& unit = units_[found];
    if (unit) return unit.get();
    if (found->is_skeleton && unpackaged_) {
      if (const auto package = debug_files_.package(path_, *unpackaged_)) package_.emplace(*package, *file_);
      unpackaged_.reset();
    }
    if (const auto lines = number_of(found->die, DW_AT_stmt_list))
      move_dropped_lines(file_->section(".debug_line"), *lines, code_start_);
    unit = std::make_unique<CompileUnit>(found->die, names_, package_ ? &*package_ : nullptr);
    return unit.get();
  }

  std::string path_;
  const DebugFiles& debug_files_;
  std::vector<debuginfo::ElfImage> images_;  // with the symbols, until a name is first looked up
  std::optional<debuginfo::SymbolIndex> symbols_;
  std::optional<ElfFile> unread_;  // where the DWARF is, until code is first looked up
  std::optional<DwarfFile> alt_file_;
  std::optional<DwarfFile> file_;
  std::optional<ElfFile> unpackaged_;  // until its package has been looked for
  std::optional<DwarfPackage> package_;
  Address code_start_ = 0;
  FunctionNames names_;
  std::optional<UnitMap> unit_map_;
  std::unordered_map<const UnitMap::Unit*, std::unique_ptr<CompileUnit>> units_;
  std::optional<GlobalVariables> globals_;
};

DwarfSymbolizer::DwarfSymbolizer(debuginfo::SymbolizerSettings settings, Debuginfod* debuginfod)
    : settings_(std::move(settings)), debug_files_{settings_, debuginfod} {
  settings_.debug_root = settings_.effective_debug_root();
}

DwarfSymbolizer::~DwarfSymbolizer() = default;

void DwarfSymbolizer::select(const std::string& path, const std::optional<debuginfo::ElfImage>& image) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<File>& file = files_[{path, image ? image->bytes().data() : nullptr}];
  if (!file) file = std::make_unique<File>(path, image, debug_files_);
  selected_[path] = file.get();
}

DwarfSymbolizer::File& DwarfSymbolizer::file_of(const Module& module) {
  if (!selected_.contains(module.path)) select(module.path, debuginfo::open_module_image(module.path));
  return *selected_.at(module.path);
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

std::optional<debuginfo::FunctionVariables> DwarfSymbolizer::variables_of(const Module& module, Address pc) {
  const std::lock_guard lock(mutex_);
  auto entries = file_of(module).frame_at(module, pc);
  if (!entries) return std::nullopt;
  return std::move(entries->frame);
}

std::optional<debuginfo::Place> DwarfSymbolizer::local_place(const Module& module, Address pc,
                                                             std::size_t index, std::uint64_t offset) {
  const std::lock_guard lock(mutex_);
  const auto found = file_of(module).frame_at(module, pc);
  if (!found || index >= found->entries.size()) return std::nullopt;
  return place_in(found->frame.variables[index], found->entries[index], offset);
}

std::optional<debuginfo::Place> DwarfSymbolizer::global_place(const Module& module, Address address) {
  const std::lock_guard lock(mutex_);
  return file_of(module).global_place(module, address);
}

debuginfo::SourceText DwarfSymbolizer::source_at(const Module& module, Address pc) {
  const std::lock_guard lock(mutex_);
  return file_of(module).source_at(pc - module.bias);
}

}  // namespace mylna::dwarf
