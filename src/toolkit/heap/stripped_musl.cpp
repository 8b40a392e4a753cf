#include "toolkit/heap/stripped_musl.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <set>

#include "x86/instruction.h"

// musl has neither unwinding tables nor messages, so its functions are bounded by their branches and told by
// what they do.
namespace mylna::toolkit {
namespace {

using x86::Flow;

// What one function does.
struct Outline {
  enum Trait : std::uint16_t {
    kTestsForNull = 1 << 0,    // its first argument, before any branch
    kHalts = 1 << 1,           // as the allocator's assertions do
    kReadsIndex = 1 << 2,      // the byte at -3 of a block
    kReadsOffset = 1 << 3,     // the two at -2
    kKnowsThreshold = 1 << 4,  // the size from which a block is mapped by itself
    kMultiplies = 1 << 5,      // or divides, with a test for overflow, before any call
    kNegates = 1 << 6,         // before any call
    kStores = 1 << 7,
    kIsAtomic = 1 << 8,
    kReadsHeader = kHalts | kReadsIndex | kReadsOffset,
  };

  Address end = 0;
  unsigned traits = 0;
  bool only_jumps = false;
  std::vector<Address> callees;  // with those that it jumps to

  bool has(unsigned wanted) const { return (traits & wanted) == wanted; }
  bool calls(Address callee) const { return std::ranges::count(callees, callee) != 0; }
};
using Outlines = std::map<Address, Outline>;

bool has_size_classes(const debuginfo::ElfImage& image) {
  constexpr std::array<std::uint16_t, 20> kFirstClasses{1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                        12, 15, 18, 20, 25, 31, 36, 42, 50, 63};
  const Elf64_Shdr* constants = image.find_section(".rodata");
  if (constants == nullptr) return false;
  const auto bytes = image.contents(*constants);
  return memmem(bytes.data(), bytes.size(), kFirstClasses.data(), sizeof kFirstClasses) != nullptr;
}

template <class Visit>
void for_each_instruction(std::span<const std::uint8_t> code, Address start, Visit visit) {
  x86::Instruction next;
  for (std::size_t offset = 0;
       offset < code.size() && x86::decode(code.subspan(offset), start + offset, next);
       offset += std::max<std::size_t>(next.length, 1))
    visit(next);
}

unsigned traits_of(const x86::Instruction& instruction, bool is_at_start, bool has_called) {
  constexpr std::int64_t kMapThreshold = 131052;
  unsigned traits = instruction.is_atomic() ? Outline::kIsAtomic : 0;
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_HLT: return Outline::kHalts;
    case ZYDIS_MNEMONIC_NEG: return has_called ? 0 : Outline::kNegates;
    case ZYDIS_MNEMONIC_MUL:
    case ZYDIS_MNEMONIC_DIV: return has_called ? 0 : Outline::kMultiplies;
    case ZYDIS_MNEMONIC_TEST:
      if (is_at_start && instruction.operand_size == sizeof(Address) &&
          instruction.operand[0].is(x86::kRdi) && instruction.operand[1].is(x86::kRdi))
        return Outline::kTestsForNull;
      break;
    case ZYDIS_MNEMONIC_CMP:
      if (const x86::Operand& limit = instruction.operand[1];
          limit.is_immediate() && (limit.value == kMapThreshold || limit.value == kMapThreshold - 1))
        return Outline::kKnowsThreshold;
      break;
    default: break;
  }
  const x86::Operand* memory = instruction.memory_operand();
  if (memory == nullptr || memory->is_based_on(x86::kRsp)) return traits;
  if (memory->written) return traits | Outline::kStores;
  if (memory->size == 1 && memory->value == -3) traits |= Outline::kReadsIndex;
  if (memory->size == 2 && memory->value == -2) traits |= Outline::kReadsOffset;
  return traits;
}

// A function ends where another is called, or where control stops and no branch of its own leads further.
Outlines outline_functions(std::span<const std::uint8_t> code, Address start) {
  std::set<Address> entries{start + code.size()};
  for_each_instruction(code, start, [&entries](const x86::Instruction& each) {
    if (each.flow == Flow::kCall) entries.insert(each.target());
  });

  Outlines outlines;
  Outline* open = nullptr;
  Address first = 0, limit = 0, reach = 0;
  bool has_branched = false, has_argument = false, follows_call = false;
  for_each_instruction(code, start, [&](const x86::Instruction& each) {
    const bool is_padding = each.mnemonic == ZYDIS_MNEMONIC_NOP || each.mnemonic == ZYDIS_MNEMONIC_INT3;
    if (each.pc >= limit || (is_padding && follows_call && each.pc > reach)) open = nullptr;
    if (open == nullptr) {
      if (is_padding) return;
      open = &outlines[each.pc];
      first = reach = each.pc;
      limit = *entries.upper_bound(each.pc);
      has_branched = false;
      has_argument = true;
    }
    open->end = each.next();
    open->traits |= traits_of(each, !has_branched && has_argument, !open->callees.empty());
    has_argument &= !each.writes(x86::kRdi);
    follows_call = each.flow == Flow::kCall;
    const bool jumps = each.flow == Flow::kJump;
    open->only_jumps =
        jumps && !has_branched && open->traits == 0 && each.pc - first <= sizeof(std::uint32_t);
    if (follows_call || jumps || each.flow == Flow::kBranch) {
      has_branched = true;
      if (follows_call || open->only_jumps || each.target() < first || each.target() >= limit) {
        open->callees.push_back(each.target());
        if (open->only_jumps) entries.insert(each.target());
      } else {
        reach = std::max(reach, each.target());
      }
    }
    if ((jumps || each.flow == Flow::kReturn || each.flow == Flow::kIndirectJump) && each.next() > reach)
      open = nullptr;
  });

  // The public names are mostly jumps to the real functions.
  for (auto& [address, outline] : outlines) {
    for (Address& callee : outline.callees) {
      if (const auto stub = outlines.find(callee); stub != outlines.end() && stub->second.only_jumps)
        callee = stub->second.callees.front();
    }
  }
  return outlines;
}

class MuslAllocator {
 public:
  explicit MuslAllocator(Outlines outlines) : outlines_(std::move(outlines)) {
    for (const auto& [address, outline] : outlines_) {
      if (outline.has(Outline::kReadsHeader)) header_readers_.insert(address);
    }
  }

  std::vector<debuginfo::ElfSymbol> entry_points() {
    const auto mallocs = select([](const Outline& each) {
      return each.has(Outline::kKnowsThreshold | Outline::kHalts) && !each.has(Outline::kTestsForNull);
    });
    if (mallocs.size() != 1) return {};
    const Address malloc = mallocs.front();
    name("malloc", mallocs);
    // Each function takes the first name that fits. The C library has a calloc of its own.
    const bool is_certain = name("realloc", select([&](const Outline& each) {
                                   return each.has(Outline::kKnowsThreshold | Outline::kTestsForNull) &&
                                          each.calls(malloc) && reads_header(each);
                                 })) <= 1 &&
                            name("memalign", select([&](const Outline& each) {
                                   return each.has(Outline::kNegates | Outline::kHalts) &&
                                          each.calls(malloc) && reads_header(each);
                                 })) <= 1 &&
                            name("free", select([&](const Outline& each) {
                                   return each.has(Outline::kTestsForNull | Outline::kIsAtomic) &&
                                          !each.calls(malloc) && reads_header(each);
                                 })) == 1 &&
                            name("malloc_usable_size", select([&](const Outline& each) {
                                   return each.has(Outline::kTestsForNull | Outline::kHalts) &&
                                          !each.has(Outline::kStores) && reads_header(each);
                                 })) <= 1 &&
                            name("calloc", select([&](const Outline& each) {
                                   constexpr std::size_t kMostCalls = 6;
                                   return each.has(Outline::kMultiplies) && each.calls(malloc) &&
                                          each.callees.size() <= kMostCalls &&
                                          std::ranges::any_of(each.callees, [&](Address callee) {
                                            const auto found = outlines_.find(callee);
                                            return !named_.contains(callee) && found != outlines_.end() &&
                                                   reads_header(found->second);
                                          });
                                 })) <= 2;
    excuse_test_for_zeroes(malloc);
    return is_certain && is_sealed() ? symbols_ : std::vector<debuginfo::ElfSymbol>{};
  }

 private:
  // By itself, or through a helper that does nothing else.
  bool reads_header(const Outline& outline) const {
    return outline.has(Outline::kReadsHeader) || std::ranges::any_of(outline.callees, [this](Address callee) {
             return header_readers_.contains(callee) && outlines_.at(callee).callees.empty() &&
                    (outlines_.at(callee).traits & (Outline::kStores | Outline::kTestsForNull)) == 0;
           });
  }

  template <class Test>
  std::vector<Address> select(Test test) const {
    std::vector<Address> found;
    for (const auto& [address, outline] : outlines_) {
      if (!named_.contains(address) && test(outline)) found.push_back(address);
    }
    return found;
  }

  std::size_t name(std::string_view symbol, const std::vector<Address>& functions) {
    for (const Address address : functions) {
      named_.insert(address);
      symbols_.push_back({symbol, address, outlines_.at(address).end - address,
                          debuginfo::SymbolKind::kFunction, debuginfo::SymbolBinding::kGlobal});
    }
    return functions.size();
  }

  // The helper of calloc follows malloc in its file, and so is there even where nothing calls it.
  void excuse_test_for_zeroes(Address malloc) {
    const auto next = outlines_.upper_bound(malloc);
    if (next != outlines_.end() && reads_header(next->second) && !next->second.has(Outline::kStores) &&
        std::ranges::none_of(outlines_, [&](const auto& each) { return each.second.calls(next->first); }))
      named_.insert(next->first);
  }

  // Code that looks for musl's header before one of our blocks would halt. So whatever reads headers must
  // be inside the named functions, and nothing outside may lead there but through them.
  bool is_sealed() const {
    std::set<Address> inside = named_;
    for (std::vector<Address> work(named_.begin(), named_.end()); !work.empty();) {
      const auto next = outlines_.find(work.back());
      work.pop_back();
      if (next == outlines_.end()) continue;
      for (const Address callee : next->second.callees) {
        if (inside.insert(callee).second) work.push_back(callee);
      }
    }
    std::set<Address> seen = named_;
    for (std::vector<Address> work(header_readers_.begin(), header_readers_.end()); !work.empty();) {
      const Address next = work.back();
      work.pop_back();
      if (!seen.insert(next).second) continue;
      if (!inside.contains(next)) return false;
      std::ranges::copy(select([next](const Outline& each) { return each.calls(next); }),
                        std::back_inserter(work));
    }
    return true;
  }

  const Outlines outlines_;
  std::set<Address> header_readers_;
  std::set<Address> named_;
  std::vector<debuginfo::ElfSymbol> symbols_;
};

}  // namespace

std::vector<debuginfo::ElfSymbol> find_stripped_musl(const debuginfo::ElfImage& image) {
  const Elf64_Shdr* text = image.find_section(".text");
  if (text == nullptr || !has_size_classes(image)) return {};
  return MuslAllocator(outline_functions(image.contents(*text), text->sh_addr)).entry_points();
}

}  // namespace mylna::toolkit
