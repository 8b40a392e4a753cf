#include "toolkit/heap/nameless_code.h"

#include <algorithm>
#include <cstring>

#include "debuginfo/unwind_table.h"

namespace mylna::toolkit {

NamelessCode::NamelessCode(const debuginfo::ElfImage& image) : image_(image) {
  const Elf64_Shdr* text = image.find_section(".text");
  if (text == nullptr) return;
  const debuginfo::UnwindTable table(image);
  for (const debuginfo::UnwindTable::Entry& entry : table.entries()) {
    const Range function = table.function_of(entry);
    if (!function.empty() && function.start - text->sh_addr < text->sh_size &&
        image.contents_at(function.start).size() >= function.size())
      functions_.push_back(function);
  }
}

const Range* NamelessCode::function_at(Address address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Range::start);
  return after != functions_.begin() && after[-1].contains(address) ? &after[-1] : nullptr;
}

std::span<const std::uint8_t> NamelessCode::bytes_of(Range function) const {
  return image_.contents_at(function.start).first(function.size());
}

std::vector<x86::Instruction> NamelessCode::decode(Range function) const {
  std::vector<x86::Instruction> instructions;
  x86::Instruction next;
  for (Address pc = function.start;
       pc < function.end && x86::decode(image_.contents_at(pc), pc, next) && next.length != 0;
       pc = next.next())
    instructions.push_back(next);
  return instructions;
}

std::vector<Range> NamelessCode::callees(Range function) const {
  std::vector<Range> found;
  for (const x86::Instruction& each : decode(function)) {
    const Range* callee =
        each.flow == x86::Flow::kCall || each.flow == x86::Flow::kJump ? function_at(each.target()) : nullptr;
    if (callee != nullptr && callee->start == each.target() && *callee != function &&
        std::ranges::count(found, *callee) == 0)
      found.push_back(*callee);
  }
  return found;
}

std::vector<Range> NamelessCode::users_of(std::string_view text) const {
  const Elf64_Shdr* constants = image_.find_section(".rodata");
  if (constants == nullptr) return {};
  const auto bytes = image_.contents(*constants);
  const std::string_view all(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const std::size_t offset = all.find(std::string(text) + '\0');
  if (offset == std::string_view::npos) return {};
  std::vector<Range> users;
  for (const Range function : functions_) {
    // lea with an operand that is relative to rip: the opcode, the ModRM byte and the displacement.
    constexpr std::size_t kLength = 6;
    const auto code = bytes_of(function);
    for (std::size_t index = 0; index + kLength <= code.size(); ++index) {
      if (code[index] != 0x8D || (code[index + 1] & 0xC7) != 0x05) continue;
      std::int32_t displacement = 0;
      std::memcpy(&displacement, &code[index + 2], sizeof displacement);
      if (function.start + index + kLength + displacement != constants->sh_addr + offset) continue;
      users.push_back(function);
      break;
    }
  }
  return users;
}

}  // namespace mylna::toolkit
