#include "toolkit/heap/standard_operators.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "debuginfo/plt.h"
#include "x86/instruction.h"

namespace mylna::toolkit {
namespace {

// libstdc++'s operator new leaves the name of its file among the symbols. libc++'s is weak.
bool has_library_new(const debuginfo::ElfImage& image, std::span<const debuginfo::ElfSymbol> operators) {
  const auto table = image.static_symbols();
  const auto is_its_file = [&table](const Elf64_Sym& entry) {
    return ELF64_ST_TYPE(entry.st_info) == STT_FILE && table.name_of(entry).starts_with("new_op");
  };
  const auto is_weak = [](const debuginfo::ElfSymbol& each) {
    return each.binding == debuginfo::SymbolBinding::kWeak;
  };
  return std::ranges::any_of(table.entries, is_its_file) || std::ranges::all_of(operators, is_weak);
}

bool may_be_called_by_operator(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"malloc", "free", "aligned_alloc", "memalign", "posix_memalign", "__popcountdi2",
       "_ZSt15get_new_handlerv", "_ZSt9terminatev", "_ZSt17__throw_bad_allocv", "_ZNSt9bad_allocC1Ev",
       "_Unwind_Resume", "__clang_call_terminate", "__stack_chk_fail"});
  return name.starts_with("_Zn") || name.starts_with("_Zd") || name.starts_with("__cxa_") ||
         std::ranges::find(kNames, name) != kNames.end();
}

// The cold parts of operators are among them, with all their addresses.
std::set<Address> permitted_targets(const debuginfo::ElfImage& image) {
  std::set<Address> targets;
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    if (symbol.kind != debuginfo::SymbolKind::kFunction ||
        !may_be_called_by_operator(symbol.unversioned_name()))
      return;
    const std::uint64_t entries = symbol.name.ends_with(".cold") ? std::min(symbol.size, kPageSize) : 1;
    for (std::uint64_t offset = 0; offset < entries; ++offset) targets.insert(symbol.value + offset);
  });
  for (const debuginfo::PltStub& stub : debuginfo::find_plt_stubs(image)) {
    if (may_be_called_by_operator(stub.target)) targets.insert(stub.range.start);
  }
  return targets;
}

// It touches no variable, and calls nothing but the allocator, the new-handler and the means to throw.
bool only_allocates(const debuginfo::ElfImage& image, const debuginfo::ElfSymbol& function,
                    const std::set<Address>& targets) {
  const Elf64_Shdr* got = image.find_section(".got");
  const Range offset_table = got == nullptr ? Range{} : Range::sized(got->sh_addr, got->sh_size);
  const Range code = Range::sized(function.value, function.size);
  x86::Instruction instruction;
  for (Address pc = code.start; pc < code.end; pc = instruction.next()) {
    if (!x86::decode(image.contents_at(pc), pc, instruction)) return false;
    const x86::Flow flow = instruction.flow;
    if (flow == x86::Flow::kSyscall || (instruction.is_call() && function.name.starts_with("_Zd")))
      return false;
    const bool is_direct = flow == x86::Flow::kCall || flow == x86::Flow::kJump || flow == x86::Flow::kBranch;
    if (is_direct && !code.contains(instruction.target()) && !targets.contains(instruction.target()))
      return false;
    const x86::Operand* memory = instruction.memory_operand();
    if (memory == nullptr || memory->is_based_on(x86::kRsp) || memory->is_based_on(x86::kRbp)) continue;
    constexpr std::int64_t kStackProtector = 0x28;
    const bool is_canary = memory->segment == x86::Segment::kFs && memory->value == kStackProtector;
    if (!is_canary && !(memory->is_absolute() && offset_table.contains(memory->value))) return false;
  }
  return !code.empty();
}

}  // namespace

bool are_standard_operators(const debuginfo::ElfImage& image,
                            std::span<const debuginfo::ElfSymbol> operators) {
  if (!has_library_new(image, operators)) return false;
  const std::set<Address> targets = permitted_targets(image);
  return std::ranges::all_of(
      operators, [&](const debuginfo::ElfSymbol& each) { return only_allocates(image, each, targets); });
}

bool has_nameless_operators(const debuginfo::ElfImage& image) {
  const Elf64_Shdr* constants = image.find_section(".rodata");
  if (constants == nullptr || image.find_section(".gcc_except_table") == nullptr) return false;
  const auto table = image.dynamic_symbols();
  const auto is_shared = [&table](const Elf64_Sym& entry) {
    return table.name_of(entry) == "__gxx_personality_v0";
  };
  if (std::ranges::any_of(table.entries, is_shared)) return false;
  constexpr std::string_view kTypeThatNewThrows = "St9bad_alloc";
  const auto bytes = image.contents(*constants);
  return !bytes.empty() &&
         memmem(bytes.data(), bytes.size(), kTypeThatNewThrows.data(), kTypeThatNewThrows.size()) != nullptr;
}

}  // namespace mylna::toolkit
