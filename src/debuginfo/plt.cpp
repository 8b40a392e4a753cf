#include "debuginfo/plt.h"

#include <cstring>
#include <unordered_map>

namespace mylna::debuginfo {
namespace {

constexpr std::size_t kSlotJumpLength = 6;  // jmp *disp32(%rip)

std::unordered_map<Address, PltStub> targets_by_slot(const ElfImage& image) {
  std::unordered_map<Address, PltStub> targets;
  const ElfImage::SymbolTable symbols = image.dynamic_symbols();
  for (const Elf64_Shdr& section : image.sections()) {
    if (section.sh_type != SHT_RELA || (section.sh_flags & SHF_ALLOC) == 0) continue;
    for (const Elf64_Rela& entry :
         image.array_at<Elf64_Rela>(section.sh_offset, section.sh_size / sizeof(Elf64_Rela))) {
      const auto type = ELF64_R_TYPE(entry.r_info);
      const auto symbol = ELF64_R_SYM(entry.r_info);
      if (type == R_X86_64_IRELATIVE) {
        targets[entry.r_offset].resolver = entry.r_addend;
      } else if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
                 symbol < symbols.entries.size()) {
        targets[entry.r_offset].target = symbols.name_of(symbols.entries[symbol]);
      }
    }
  }
  return targets;
}

}  // namespace

std::vector<PltStub> find_plt_stubs(const ElfImage& image) {
  const auto targets = targets_by_slot(image);
  std::vector<PltStub> stubs;
  for (const std::string_view name : {".plt", ".plt.sec", ".plt.got", ".iplt"}) {
    const Elf64_Shdr* section = image.find_section(name);
    if (section == nullptr) continue;
    const auto code = image.contents(*section);
    for (std::size_t at = 0; at + kSlotJumpLength <= code.size(); ++at) {
      if (code[at] != 0xff || code[at + 1] != 0x25) continue;
      std::int32_t displacement = 0;
      std::memcpy(&displacement, &code[at + 2], sizeof displacement);
      const auto found = targets.find(section->sh_addr + at + kSlotJumpLength + displacement);
      if (found == targets.end()) continue;
      // Stubs have 16 bytes, or 8: then the second of a pair begins with its jump.
      const Range line = Range::sized(section->sh_addr + align_down(at, 16), 16);
      PltStub stub = found->second;
      stub.range = line;
      if (!stubs.empty() && stubs.back().range == line)
        stub.range.start = stubs.back().range.end = line.start + 8;
      stub.range = stub.range.clipped_to(Range::sized(section->sh_addr, code.size()));
      stubs.push_back(stub);
    }
  }
  return stubs;
}

}  // namespace mylna::debuginfo
