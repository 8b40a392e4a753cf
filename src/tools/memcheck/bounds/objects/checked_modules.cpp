#include "tools/memcheck/bounds/objects/checked_modules.h"

#include <algorithm>

#include "base/arena.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/runtimes/runtime_code.h"

namespace mylna::memcheck::bounds {
namespace {

constexpr Address kCheckedEnd = 2 * kGiB;
std::atomic<CheckedModule*>* modules_by_page;

void enter_module(Range range, CheckedModule* module) {
  for (Address page = range.start; page < std::min(range.end, kCheckedEnd); page += kPageSize)
    modules_by_page[page / kPageSize].store(module, std::memory_order_release);
}

bool has_contents(const debuginfo::ElfImage& image, std::string_view name) {
  const Elf64_Shdr* section = image.find_section(name);
  return section != nullptr && section->sh_type != SHT_NOBITS;
}

// The variables of a section with a name of its own are lined up to be walked across.
bool holds_separate_variables(std::string_view section) {
  constexpr std::array<std::string_view, 7> kNames{".data",  ".bss",  ".rodata", ".data.rel.ro",
                                                   ".ldata", ".lbss", ".lrodata"};
  return std::ranges::find(kNames, section) != kNames.end();
}

// Linkers and start files put these wherever the sections happen to begin and end.
bool is_standard_label(std::string_view name) {
  constexpr std::array<std::string_view, 7> kNames{"__bss_start", "_edata",     "edata",       "_end",
                                                   "end",         "data_start", "__data_start"};
  return std::ranges::find(kNames, name) != kNames.end();
}

bool names_accessor(std::string_view name) {
  if (!name.starts_with("_ZN") || !name.ends_with("ixEm")) return false;
  name.remove_prefix(name[3] == 'K' ? 4 : 3);
  return name.starts_with("St5arrayI") || name.starts_with("St3__15arrayI");
}

}  // namespace

CheckedModule::CheckedModule(const debuginfo::Module& loaded, const debuginfo::ElfImage& image,
                             bool has_dwarf)
    : module(loaded), has_variables(has_dwarf) {
  if (const Elf64_Shdr* table = image.find_section(".got"))
    offset_table_ = Range::sized(table->sh_addr + module.bias, table->sh_size);
  for (const Elf64_Shdr& section : image.sections()) {
    if (!image.section_name(section).starts_with(".plt")) continue;
    const Range code = Range::sized(section.sh_addr + module.bias, section.sh_size);
    if (stubs_.empty()) stubs_ = code;
    if (code.start - stubs_.end < 64) stubs_.end = code.end;
  }
}

void CheckedModule::read_symbols() {
  constexpr std::uint64_t kLargestAccessor = 256;
  const std::lock_guard lock(mutex_);
  if (has_read_symbols_) return;
  std::vector<bool> is_checked;
  const auto image = module.image();
  for (const Elf64_Shdr& section : image ? image->sections() : std::span<const Elf64_Shdr>())
    is_checked.push_back(holds_separate_variables(image->section_name(section)));
  std::vector<Range> objects;
  std::vector<Address> labels;
  const auto table = image ? image->static_symbols() : debuginfo::ElfImage::SymbolTable{};
  for (const Elf64_Sym& symbol : table.entries) {
    const int type = ELF64_ST_TYPE(symbol.st_info);
    const Range range = Range::sized(symbol.st_value + module.bias, symbol.st_size);
    if (type == STT_FUNC && has_variables && symbol.st_size <= kLargestAccessor &&
        names_accessor(table.name_of(symbol)))
      accessors_.push_back(range.start);
    if (type == STT_NOTYPE && is_standard_label(table.name_of(symbol)))
      section_labels_.push_back(range.start);
    if (symbol.st_shndx >= is_checked.size() || !is_checked[symbol.st_shndx]) continue;
    if (type == STT_OBJECT && !range.empty() && module.range.contains(range)) objects.push_back(range);
    if (type == STT_NOTYPE && !is_standard_label(table.name_of(symbol))) labels.push_back(range.start);
  }
  std::ranges::sort(accessors_);
  std::ranges::sort(labels);
  std::ranges::sort(objects, {}, &Range::start);
  // A linker script may line variables up between two labels. They count as one while nothing lies between.
  constexpr std::uint64_t kWidestPadding = 64;
  bool follows_label = false;
  for (const Range object : objects) {
    const bool is_labelled = std::ranges::binary_search(labels, object.start);
    if (!globals_.empty()) {
      Range& last = globals_.back();
      const auto next_label = std::ranges::upper_bound(labels, last.start);
      if (object.start < last.end ||
          (follows_label && next_label != labels.end() && object.start < *next_label &&
           object.start - last.end < kWidestPadding)) {
        last.end = std::max(last.end, object.end);
        continue;
      }
    }
    follows_label = is_labelled;
    globals_.push_back(object);
  }
  has_read_symbols_ = true;
}

CheckedModule::Global CheckedModule::global_at(guest::Thread* thread, Address address) {
  if (!has_read_symbols_) {
    if (thread != nullptr) thread->save_extended_state();
    read_symbols();
  }
  const auto after = std::ranges::upper_bound(globals_, address, {}, &Range::start);
  const bool is_first = after == globals_.begin();
  if (!is_first && after[-1].contains(address)) return {after[-1], true};
  return {{is_first ? module.range.start : after[-1].end,
           after == globals_.end() ? module.range.end : after->start},
          false};
}

bool CheckedModule::spans_sections(Range range) const {
  return std::ranges::count(section_labels_, range.start) != 0 &&
         std::ranges::count(section_labels_, range.end) != 0;
}

bool CheckedModule::is_accessor(Address function) {
  read_symbols();
  return std::ranges::binary_search(accessors_, function);
}

std::optional<Range> CheckedModule::function_at(Address pc) {
  const std::lock_guard lock(mutex_);
  if (!functions_) {
    const auto image = module.image();
    if (!image) return std::nullopt;
    functions_.emplace(*image);
  }
  const auto range = functions_->function_at(pc - module.bias);
  if (!range) return std::nullopt;
  return Range::sized(range->start + module.bias, range->size());
}

void CheckedModule::unload() {
  const std::lock_guard lock(mutex_);
  functions_.reset();
}

const FrameLayout* CheckedModule::read_layout(Address pc) {
  const auto piece = function_at(pc);
  if (!piece) return nullptr;
  const auto [known, is_new] = layouts_.try_emplace(piece->start);
  if (is_new) {
    auto variables = checker().process.symbolizer.variables_of(module, pc);
    const auto code = variables ? function_at(variables->traits.entry) : std::nullopt;
    if (code && code->start == variables->traits.entry) known->second.emplace(std::move(*variables), *code);
  }
  return known->second ? &*known->second : nullptr;
}

const FrameLayout* CheckedModule::layout_at(guest::Thread* thread, Address pc) {
  if (!has_variables) return nullptr;
  std::atomic<const KnownLayout*>& recent = recent_layouts_[pc % recent_layouts_.size()];
  if (const KnownLayout* known = recent.load(std::memory_order_acquire); known != nullptr && known->pc == pc)
    return known->layout;
  if (thread != nullptr) thread->save_extended_state();
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = layouts_by_pc_.try_emplace(pc);
  if (is_new) known->second = {pc, read_layout(pc)};
  recent.store(&known->second, std::memory_order_release);
  return known->second.layout;
}

const debuginfo::SourceText& CheckedModule::source_at(Address pc) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = sources_.try_emplace(pc);
  if (is_new) known->second = checker().process.symbolizer.source_at(module, pc);
  return known->second;
}

const std::optional<debuginfo::Place>& CheckedModule::global_place(Address address) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = places_.try_emplace(address);
  if (is_new && has_variables) known->second = checker().process.symbolizer.global_place(module, address);
  return known->second;
}

CheckedModule* checked_module_at(Address address) {
  if (address >= kCheckedEnd || modules_by_page == nullptr) return nullptr;
  return modules_by_page[address / kPageSize].load(std::memory_order_acquire);
}

void add_checked_module(const guest::Module& module, const debuginfo::ElfImage& image) {
  // The separate debug files of a distribution's packages are left for reports: reading them would slow the
  // start of every program.
  const bool is_packaged = module.path.starts_with("/usr/lib") || module.path.starts_with("/lib") ||
                           module.path.starts_with("/usr/bin") || module.path.starts_with("/usr/sbin") ||
                           module.path.starts_with("/bin");
  const bool has_dwarf = has_contents(image, ".debug_info") || has_contents(image, ".zdebug_info") ||
                         (!is_packaged && has_contents(image, ".gnu_debuglink"));
  if ((!has_dwarf && !has_contents(image, ".symtab")) || module.range.end > kCheckedEnd ||
      has_contents(image, ".gopclntab") || runtime_module_at(module.range.start) != RuntimeModule::kNone)
    return;
  if (modules_by_page == nullptr) {
    modules_by_page = reinterpret_cast<std::atomic<CheckedModule*>*>(
        reserve_memory(kCheckedEnd / kPageSize * sizeof(void*)));
  }
  enter_module(module.range, new CheckedModule(module, image, has_dwarf));
}

void remove_checked_module(const guest::Module& module) {
  CheckedModule* checked = checked_module_at(module.range.start);
  if (checked == nullptr) return;
  enter_module(module.range, nullptr);
  checked->unload();
}

}  // namespace mylna::memcheck::bounds
