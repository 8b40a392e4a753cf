#include "viewer/disassembly.h"

#include <Zydis/Zydis.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "debuginfo/elf_image.h"
#include "debuginfo/names.h"
#include "viewer/source_files.h"

namespace mylna::viewer {

namespace {

// Zydis says jnle and cmovz where compilers and objdump say jg and cmove.
std::string with_usual_condition(std::string text) {
  constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
      {"z ", "e "}, {"nz ", "ne "}, {"nl ", "ge "}, {"nle ", "g "}, {"nb ", "ae "}, {"nbe ", "a "}};
  for (const std::string_view stem : {"j", "set", "cmov"}) {
    for (const auto& [theirs, usual] : kSpellings) {
      if (text.starts_with(stem) && text.compare(stem.size(), theirs.size(), theirs) == 0) {
        return text.replace(stem.size(), theirs.size(), usual);
      }
    }
  }
  return text;
}

// Ascending.
std::vector<Address> executed_addresses(const profile::Profile& profile, profile::ObjectId object) {
  std::vector<Address> addresses;
  for (const profile::Part& part : profile.parts) {
    for (const profile::SelfCost& cost : part.self_costs) {
      if (cost.position.address != 0 && profile.functions()[cost.function].object == object)
        addresses.push_back(cost.position.address);
    }
  }
  std::sort(addresses.begin(), addresses.end());
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  return addresses;
}

}  // namespace

class Disassembler::ObjectCode {
 public:
  ObjectCode(std::string_view path, const profile::ObjectInfo& info, std::span<const std::string> folders)
      : addresses_are_offsets_(info.addresses_are_offsets) {
    if (const auto found = locate_file(path, folders)) image_ = debuginfo::ElfImage::open(*found);
    if (!image_) {
      problem_ = fmt::format("{} cannot be read as a program; -I names a folder to look in", path);
      return;
    }
    if (!info.build_id.empty() && !image_->build_id().empty() && info.build_id != image_->build_id()) {
      reject_as_rebuilt(path);
      return;
    }
    image_->for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
      if (symbol.kind == debuginfo::SymbolKind::kFunction && symbol.size != 0)
        symbols_.emplace(symbol.value, symbol);
    });
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter_, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    for (const auto padding : {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
                               ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
      ZydisFormatterSetProperty(&formatter_, padding, ZYDIS_PADDING_DISABLED);
    }
  }

  // A Callgrind file has no build id. But in another build, what ran does not fall on the starts of
  // instructions.
  void check_against(std::string_view path, std::span<const Address> executed) {
    constexpr int kMostOverlaps = 1;
    int overlaps = 0;
    for (std::size_t i = 0; image_ && i + 1 < executed.size(); ++i) {
      const auto bytes = image_->contents_at(executed[i]);
      ZydisDecodedInstruction instruction;
      const bool is_valid = ZYAN_SUCCESS(
          ZydisDecoderDecodeInstruction(&decoder_, nullptr, bytes.data(), bytes.size(), &instruction));
      // Code may jump over a lock prefix.
      if (!is_valid || (instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0) continue;
      if (executed[i + 1] - executed[i] < instruction.length && ++overlaps > kMostOverlaps)
        reject_as_rebuilt(path);
    }
  }

  const std::string& problem() const { return problem_; }

  // What to add to one of the profile's addresses to get the file's.
  Address shift_at(Address address) const {
    if (!image_ || !addresses_are_offsets_) return 0;
    for (const Elf64_Phdr& segment : image_->program_headers()) {
      if (segment.p_type == PT_LOAD && address - segment.p_offset < segment.p_filesz)
        return segment.p_vaddr - segment.p_offset;
    }
    return 0;
  }

  std::optional<Range> symbol_around(Address file_address) const {
    constexpr std::uint64_t kLargestListed = kMiB;
    const auto next = symbols_.upper_bound(file_address);
    if (next == symbols_.begin()) return std::nullopt;
    const Range range = Range::sized(std::prev(next)->first, std::prev(next)->second.size);
    return range.contains(file_address) && range.size() <= kLargestListed ? std::optional(range)
                                                                          : std::nullopt;
  }

  ListedInstruction decode(Address address, Address shift) const {
    ListedInstruction listed{.address = address, .file_address = address + shift, .size = 1};
    if (!image_) return listed;
    const auto bytes = image_->contents_at(listed.file_address);
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    char text[256];
    if (bytes.empty() ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder_, bytes.data(), bytes.size(), &instruction, operands)) ||
        ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter_, &instruction, operands,
                                                    instruction.operand_count_visible, text, sizeof text,
                                                    listed.file_address, nullptr))) {
      listed.text = "(no instruction)";
      return listed;
    }
    listed.size = instruction.length;
    listed.text = with_usual_condition(text);
    if (instruction.raw.imm[0].is_relative) {
      const auto symbol = symbols_.find(listed.file_address + listed.size + instruction.raw.imm[0].value.u);
      if (symbol != symbols_.end())
        listed.text +=
            fmt::format(" <{}>", debuginfo::shorten_name(debuginfo::demangle(symbol->second.name)));
    }
    return listed;
  }

 private:
  void reject_as_rebuilt(std::string_view path) {
    problem_ = fmt::format("{} has been rebuilt since it was profiled", path);
    symbols_.clear();
    image_.reset();
  }

  bool addresses_are_offsets_;
  std::optional<debuginfo::ElfImage> image_;
  std::string problem_;
  std::map<Address, debuginfo::ElfSymbol> symbols_;
  ZydisDecoder decoder_ = {};
  ZydisFormatter formatter_ = {};
};

Disassembler::Disassembler(const profile::Profile& profile, std::vector<std::string> folders)
    : profile_(profile), folders_(std::move(folders)) {}

Disassembler::~Disassembler() = default;

Listing Disassembler::list(profile::ObjectId object, std::span<const profile::CodeCost> costs) {
  std::unique_ptr<ObjectCode>& code = objects_[object];
  if (!code) {
    const auto info = profile_.object_info.find(object);
    code = std::make_unique<ObjectCode>(
        profile_.objects[object], info == profile_.object_info.end() ? profile::ObjectInfo() : info->second,
        folders_);
    if (!profile_.sampled())
      code->check_against(profile_.objects[object], executed_addresses(profile_, object));
  }

  Listing listing{.problem = code->problem()};
  Address listed_end = 0;
  const auto append = [&](ListedInstruction instruction) {
    std::size_t count = 0;
    while (count < costs.size() && costs[count].position.address - instruction.address < instruction.size)
      ++count;
    instruction.costs = costs.first(count);
    costs = costs.subspan(count);
    listed_end = instruction.address + instruction.size;
    listing.instructions.push_back(std::move(instruction));
  };
  while (!costs.empty()) {
    const Address address = costs.front().position.address;
    const Address shift = code->shift_at(address);
    const bool is_inside_call =
        profile_.sampled() && !costs.front().calls.empty() &&
        std::count(costs.front().self.begin(), costs.front().self.end(), 0) == std::ssize(costs.front().self);
    const std::optional<Range> symbol = code->symbol_around(address + shift);
    if (symbol && address + shift - symbol->start <= address) {
      listed_end = std::max(listed_end, symbol->start - shift);
      while (listed_end + shift < symbol->end) append(code->decode(listed_end, shift));
    }
    if (costs.empty() || costs.front().position.address != address) continue;
    // Without a symbol, nothing says where the instruction before a return address starts.
    append(is_inside_call ? ListedInstruction{address, address + shift, 1, "(a call ends here)"}
                          : code->decode(address, shift));
  }
  return listing;
}

}  // namespace mylna::viewer
