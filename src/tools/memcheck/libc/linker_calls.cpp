#include "tools/memcheck/libc/linker_calls.h"

#include "guest/memory.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/origins.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

// The interception's data is the number of the argument.
void check_file_name(guest::Thread& thread, const tool::Site& site) {
  tool::decline(thread, site);
  for (Address at = thread.argument(static_cast<int>(site.data_as<tool::InterceptedCall>().data));; ++at) {
    // The linker accepts null, and finds other unmapped memory by its fault.
    const auto letter = guest::read<char>(at);
    if (!letter) return;
    if (*shadow::of(at) == shadow::kNoAccess || is_below_stack(thread, at))
      return report_error(thread, InvalidAccess{at, 1, false});
    if (*shadow::of(at) != shadow::kDefined)
      return report_error(
          thread, UndefinedCondition{checker().options.track_origins ? origins::load(thread, at) : 0});
    if (*letter == 0) return;
  }
}

}  // namespace

bool is_linkers_vector_access(const x86::Instruction& instruction) {
  return checker().dynamic_linker.contains(instruction.pc) &&
         std::ranges::any_of(instruction.operands(),
                             [](const x86::Operand& each) { return each.is(x86::RegisterClass::kVector); });
}

void intercept_linker_calls(const guest::Module& module, const debuginfo::ElfImage& image) {
  // Before glibc 2.34 they are in libdl.
  if (checker().dynamic_linker.empty() || (module.soname != "libc.so.6" && module.soname != "libdl.so.2"))
    return;
  const auto symbols = image.dynamic_symbols();
  for (const Elf64_Sym& entry : symbols.entries) {
    if (entry.st_shndx == SHN_UNDEF || entry.st_name >= symbols.strings.size() ||
        symbols.strings[entry.st_name] != 'd')
      continue;
    if (const std::string_view name = symbols.name_of(entry); name == "dlopen" || name == "dlmopen")
      checker().process.translations->intercept(entry.st_value + module.bias,
                                                {check_file_name, name == "dlopen" ? 0U : 1U});
  }
}

}  // namespace mylna::memcheck
