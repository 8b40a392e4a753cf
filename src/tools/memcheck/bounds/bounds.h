#pragma once

#include <optional>

#include "debuginfo/elf_image.h"
#include "guest/layout.h"
#include "guest/modules.h"
#include "ir/region.h"
#include "report/report.h"
#include "tools/memcheck/rules/bit_rules.h"
#include "tools/memcheck/shadow/register_shadow.h"

// The bounds and the lives of stack and global objects. Compilers do not say which object a pointer was made
// from, so the question is always whether one run of accesses leaves the object where it began. A rule that
// cannot be sure stays silent. This is all that the rest of Memcheck sees; docs/bounds.md has the rules.
namespace mylna::memcheck::bounds {

void note_module(const guest::Module& module, const debuginfo::ElfImage& image);
void forget_module(const guest::Module& module);
// Whether the code's module has debug information of its own. It uses no library.
bool has_variables(Address pc);

// Its code comes before Memcheck's own for each instruction, in both versions.
void instrument(ir::Region& region, ir::Block block);

// Bytes that a string function really touches, with the thread at its entry. What it reads out of bounds
// becomes defined.
void check_range_outside_heap(Range range, bool is_write);
inline void check_range(Address start, std::uint64_t size, bool is_write) {
  if (start < guest::kHeapZone.start && size > 1)
    check_range_outside_heap(Range::sized(start, std::min(size, guest::kGuestEnd)), is_write);
}

// The same for a system call. Of a buffer that it may write, only what it has written counts.
void check_kernel_read(guest::Thread& thread, tool::Parameter by, Range range);
void expect_kernel_write(tool::Parameter by, Range range);
void check_kernel_write(Range range);

// The variable and the member at an address.
std::optional<report::Note> name_location(guest::Thread& thread, Address address);
// The variable that holds all of the bytes that lie these distances below the return address of the function
// at `pc`.
std::optional<report::Note> name_origin(Address pc, Range distances);

// A pointer into a frame that has returned has one undefined bit, and an origin of this kind.
constexpr bool is_dangling(Origin origin) { return origin != 0 && origin >> 30 == 0; }
// The instruction at `pc` loads such a value. If that has been excused, `byte` is made defined.
void note_dangling_load(Address pc, Address byte, Origin origin);
// Such a value has decided something. It may mark the stack's end, so its source is made defined again.
void excuse_dangling(Origin origin);
// The instruction computes with such a value. A difference of addresses may move it into another object.
void note_dangling_operand(const x86::Instruction& instruction, Origin origin);
// The same for a subtraction. True if both are such values: their distance is then a defined length.
bool note_dangling_difference(Shadowed minuend, Shadowed subtrahend, Origin origin);
// The instruction at the thread's rip has such a value in an address.
void check_dangling_use(guest::Thread& thread, Origin origin);
// What was at the address, if that call has just found it in a frame that has returned.
std::optional<std::string> describe_dead_use(Address address);

}  // namespace mylna::memcheck::bounds
