#include "toolkit/heap/stripped_glibc.h"

#include <algorithm>
#include <cstring>

#include "toolkit/heap/nameless_code.h"

namespace mylna::toolkit {
namespace {

using x86::Instruction;

template <class Test>
std::optional<Range> only_function(std::vector<Range> candidates, Test test) {
  std::erase_if(candidates, std::not_fn(test));
  return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
}

bool has_function(const std::vector<Range>& functions, Range function) {
  return std::ranges::count(functions, function) != 0;
}

// It begins by testing its argument for null, and reads the size that lies before the block.
bool reads_chunk_size(const std::vector<Instruction>& code) {
  constexpr std::size_t kPrologue = 16;
  const auto start = std::span(code).first(std::min(code.size(), kPrologue));
  const auto tests_argument = [](const Instruction& each) {
    return each.mnemonic == ZYDIS_MNEMONIC_TEST && each.operand[0].is(x86::kRdi) &&
           each.operand[1].is(x86::kRdi);
  };
  const auto reads_size = [](const Instruction& each) {
    const x86::Operand* memory = each.memory_operand();
    return memory != nullptr && memory->is_based_on(x86::kRdi) && memory->value == -8;
  };
  return std::ranges::any_of(start, tests_argument) && std::ranges::any_of(start, reads_size);
}

bool only_reads(const std::vector<Instruction>& code) {
  return std::ranges::none_of(code, [](const Instruction& each) {
    return each.is_call() || (each.memory_operand() != nullptr && each.memory_operand()->written);
  });
}

// A quick test of the bytes, which spares most functions the decoding.
bool may_extract_mask(std::span<const std::uint8_t> code) {
  for (std::size_t index = 3; index < code.size(); ++index) {
    const std::uint8_t opcode = code[index];
    if ((opcode == 0xD7 || opcode == 0x93 || opcode == 0x63) &&
        (code[index - 1] == 0x0F || code[index - 1] == 0x3A || code[index - 2] == 0xC5 ||
         code[index - 3] == 0xC4))
      return true;
  }
  return false;
}

// Adding this constant to a word finds its zero bytes.
bool searches_words(std::span<const std::uint8_t> code) {
  constexpr std::uint64_t kMinusOnes = 0xFEFEFEFEFEFEFEFF;
  return memmem(code.data(), code.size(), &kMinusOnes, sizeof kMinusOnes) != nullptr;
}

bool extracts_mask(const Instruction& instruction) {
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_PMOVMSKB:
    case ZYDIS_MNEMONIC_VPMOVMSKB:
    case ZYDIS_MNEMONIC_PCMPISTRI:
    case ZYDIS_MNEMONIC_VPCMPISTRI: return true;
    case ZYDIS_MNEMONIC_KMOVD:
    case ZYDIS_MNEMONIC_KMOVQ: return instruction.operand[0].is(x86::RegisterClass::kGpr);
    default: return false;
  }
}

}  // namespace

// Four of the functions give their own names in assertions. A compiler may move an assertion into a part of
// its own, so each must also make the calls that the whole function makes.
std::vector<debuginfo::ElfSymbol> find_stripped_allocator(const debuginfo::ElfImage& image) {
  const NamelessCode code(image);
  const auto any = [](Range) { return true; };
  const auto malloc = only_function(code.users_of("__libc_malloc"), any);
  if (!malloc) return {};
  const auto core = only_function(code.users_of("malloc(): corrupted top size"), any);
  const auto realloc = only_function(code.users_of("__libc_realloc"), any);
  const auto calloc = only_function(code.users_of("__libc_calloc"), any);
  const auto memalign = only_function(code.users_of("_mid_memalign"), any);  // behind all the aligned forms
  if (!core || !realloc || !calloc || !memalign) return {};
  const auto calls = [&code](Range caller, Range callee) {
    return has_function(code.callees(caller), callee);
  };
  if (!calls(*malloc, *core) || !calls(*calloc, *core) || !calls(*realloc, *malloc) ||
      !calls(*memalign, *malloc) ||
      std::ranges::count(code.decode(*calloc), ZYDIS_MNEMONIC_MUL, &Instruction::mnemonic) == 0)
    return {};

  const std::vector<Range> free_checks = code.users_of("free(): invalid pointer");
  const auto free = only_function(code.callees(*realloc), [&](Range each) {
    return reads_chunk_size(code.decode(each)) &&
           std::ranges::any_of(free_checks, [&](Range check) { return check == each || calls(each, check); });
  });
  constexpr std::uint64_t kNear = 8 * kKiB;  // it is in the same file
  const auto usable_size = only_function(code.functions(), [&](Range each) {
    return each.start - calloc->start < kNear && reads_chunk_size(code.decode(each)) &&
           only_reads(code.decode(each));
  });
  if (!free || !usable_size) return {};

  const auto named = [](std::string_view name, Range function) {
    return debuginfo::ElfSymbol{name, function.start, function.size(), debuginfo::SymbolKind::kFunction,
                                debuginfo::SymbolBinding::kGlobal};
  };
  return {named("malloc", *malloc),     named("free", *free),
          named("calloc", *calloc),     named("realloc", *realloc),
          named("memalign", *memalign), named("malloc_usable_size", *usable_size)};
}

std::vector<Range> find_scanning_functions(const debuginfo::ElfImage& image) {
  const NamelessCode code(image);
  std::vector<Range> found;
  std::ranges::copy_if(code.functions(), std::back_inserter(found), [&code](Range function) {
    return searches_words(code.bytes_of(function)) ||
           (may_extract_mask(code.bytes_of(function)) &&
            std::ranges::any_of(code.decode(function), extracts_mask));
  });
  return found;
}

}  // namespace mylna::toolkit
