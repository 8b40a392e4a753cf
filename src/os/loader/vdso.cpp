// The kernel's vDSO and its data lie outside the guest's space, where nothing has a shadow. The guest
// gets a copy whose symbols lead to plain system calls, and syscall.cpp answers those from the real one.

#include <sys/auxv.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/raw_syscall.h"
#include "os/loader/loader.h"
#include "os/memory/memory_calls.h"

namespace mylna::os {
namespace {

constexpr std::uint8_t kReturn = 0xC3;
constexpr std::array kVsyscalls{SYS_gettimeofday, SYS_time, SYS_getcpu};
std::array<Address, kVsyscalls.size()> vsyscall_stubs;

// Writes `mov rax, value`, then `syscall` if asked, then `ret`.
Address write_stub(Address& position, std::int32_t value, bool calls_kernel) {
  std::array<std::uint8_t, 10> code{0x48, 0xC7, 0xC0, 0, 0, 0, 0, 0x0F, 0x05, kReturn};
  std::memcpy(&code[3], &value, sizeof value);
  if (!calls_kernel) code[7] = kReturn;
  std::memcpy(pointer_to(position), code.data(), code.size());
  return std::exchange(position, position + 16);
}

std::optional<int> syscall_for(std::string_view symbol) {
  if (symbol.ends_with("clock_gettime")) return SYS_clock_gettime;
  if (symbol.ends_with("clock_getres")) return SYS_clock_getres;
  if (symbol.ends_with("gettimeofday")) return SYS_gettimeofday;
  if (symbol.ends_with("getcpu")) return SYS_getcpu;
  if (symbol == "time" || symbol == "__vdso_time") return SYS_time;
  return std::nullopt;
}

}  // namespace

Address map_vdso() {
  const auto* real = pointer_to<const Elf64_Ehdr>(getauxval(AT_SYSINFO_EHDR));
  const std::size_t image_size = real == nullptr ? 0 : real->e_shoff + real->e_shnum * sizeof(Elf64_Shdr);
  const std::size_t size = page_up(image_size) + kPageSize;
  const Address place = process().space.place_low(size).value_or(0);
  const long mapped = map_memory(place, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (syscall_failed(mapped)) throw Error("cannot map the vDSO: see 'ulimit -v'");
  const Range range = Range::sized(mapped, size);
  kernel().vdso = range;

  Address position = range.end - kPageSize;
  kernel().exit_instruction = write_stub(position, SYS_exit_group, true);
  kernel().return_instruction = kernel().exit_instruction + 9;
  for (std::size_t index = 0; index < kVsyscalls.size(); ++index)
    vsyscall_stubs[index] = write_stub(position, kVsyscalls[index], true);
  if (real != nullptr) std::memcpy(pointer_to(range.start), real, image_size);
  const auto image = debuginfo::ElfImage::from_memory({pointer_to(range.start), image_size});
  const auto symbols = image ? image->dynamic_symbols() : debuginfo::ElfImage::SymbolTable{};
  for (const Elf64_Sym& symbol : symbols.entries) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    const auto number = syscall_for(symbols.name_of(symbol));
    const Address stub = write_stub(position, number.value_or(-ENOSYS), number.has_value());
    pointer_to<Elf64_Sym>(address_of(&symbol))->st_value = stub - range.start + image->load_range().start;
  }
  mprotect(pointer_to(range.start), size, PROT_READ | PROT_EXEC);
  process().space.add({range, PROT_READ | PROT_EXEC, guest::Mapping::Kind::kModule});
  return image ? range.start : 0;
}

Address vsyscall_stub(Address pc) {
  constexpr Address kPage = 0xFFFF'FFFF'FF60'0000, kSpacing = 1024;
  const Address index = (pc - kPage) / kSpacing;
  return pc % kSpacing == 0 && index < vsyscall_stubs.size() ? vsyscall_stubs[index] : 0;
}

}  // namespace mylna::os
