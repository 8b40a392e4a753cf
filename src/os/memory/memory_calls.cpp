#include "os/memory/memory_calls.h"

#include <cerrno>

#include "base/raw_syscall.h"
#include "debuginfo/mapped_file.h"
#include "guest/layout.h"
#include "guest/memory.h"
#include "guest/memory_limits.h"
#include "os/files/proc_self.h"
#include "os/memory/kernel_placement.h"
#include "os/memory/mapping_records.h"
#include "os/memory/memory_advice.h"
#include "os/tasks/termination.h"

namespace mylna::os {
namespace {

using guest::Mapping;
constexpr int kAccessBits = PROT_READ | PROT_WRITE | PROT_EXEC;

// The translator reads what the guest may execute, and on x86 whatever can be written can be read.
int readable(int protection) {
  return (protection & (PROT_EXEC | PROT_WRITE)) != 0 ? protection | PROT_READ : protection;
}

bool may_add(const Mapping& mapping, std::uint64_t bytes) {
  return guest::within_memory_limits(process().space, bytes, mapping.allows(PROT_WRITE) && !mapping.shared);
}

std::uint64_t unmapped_bytes(Range range) {
  std::uint64_t bytes = range.size();
  for (const Mapping& mapping : process().space.within(range)) bytes -= mapping.range.size();
  return bytes;
}

// Where the stack begins that PROT_GROWSDOWN reaches down through.
Address bottom_of_stack(Address address) {
  if (kernel().main_stack.contains(address)) return kernel().main_stack.start;
  const auto top = process().space.find(address);
  for (auto piece = top; piece && piece->grows_down && piece->protection == top->protection;
       piece = process().space.find(address - 1))
    address = piece->range.start;
  return address;
}

// One call may move several mappings. The gaps between them leave the destination as it is.
void record_move(std::vector<Mapping> pieces, Address from, Range to, bool grows) {
  for (Mapping& piece : pieces) {
    const Range source = piece.range;
    piece.range = Range::sized(to.start + (source.start - from), source.size());
    if (&piece == &pieces.back() && grows) piece.range.end = to.end;
    record_mapping(piece);
    copy_fork_advice(source.start, piece.range);
    tool().on_moved(source, piece.range.start);
  }
}

std::optional<Address> choose_address(Address hint, std::uint64_t size, int protection, int flags) {
  guest::AddressSpace& space = process().space;
  const bool is_file = (flags & MAP_ANONYMOUS) == 0;
  if ((flags & MAP_32BIT) != 0) return space.place_low(size);
  // Dynamic linkers pass MAP_DENYWRITE.
  if (is_file && hint == 0 && ((flags & MAP_DENYWRITE) != 0 || (protection & PROT_EXEC) != 0)) {
    if (const auto low = space.place_low(size)) return low;
  }
  if ((flags & MAP_HUGETLB) != 0) return space.place(hint, align_up(size, kGiB), kGiB);
  const bool huge = size % kHugePageSize == 0 && (flags & MAP_STACK) == 0;
  return space.place(hint, size, huge ? kHugePageSize : kPageSize);
}

bool is_dynamic_linker(const debuginfo::ElfImage& image) {
  const auto symbols = image.dynamic_symbols();
  return std::any_of(symbols.entries.begin(), symbols.entries.end(), [&](const Elf64_Sym& entry) {
    return entry.st_shndx != SHN_UNDEF && symbols.name_of(entry) == "__tls_get_addr";
  });
}

// In `ld.so PROGRAM` the file that is started is the dynamic linker, and the program is what that maps.
guest::Module::Role role_of(const debuginfo::ElfImage& image) {
  using enum guest::Module::Role;
  const guest::Module::Role given = kernel().loading;
  const bool needs_linker = !image.interpreter().empty();
  if (given == kProgram && !needs_linker && is_dynamic_linker(image)) return kInterpreter;
  if (given != kLibrary || !needs_linker || !image.soname().empty()) return given;
  const auto loaded = process().modules.loaded();
  return std::none_of(loaded.begin(), loaded.end(), [](const auto& each) { return each->role == kProgram; })
             ? kProgram
             : kLibrary;
}

void add_module(const debuginfo::ElfImage& image, const std::string& path, Address bias) {
  const Range unbiased = image.load_range();
  debuginfo::MappedFile& file = debuginfo::MappedFile::load(path, image);
  const auto module =
      process().modules.add({{path, {unbiased.start + bias, unbiased.end + bias}, bias, &file},
                             role_of(image),
                             std::string(image.soname())});
  if (!module) return file.unload();
  note_cleanup_functions(*module, image);
  kernel().on_module_loaded(*module, image);
  tool().on_module_loaded(*module, image);
}

}  // namespace

long map_memory(Address address, std::uint64_t size, int protection, int flags, int fd,
                std::uint64_t offset) {
  if (size == 0) return -EINVAL;
  if (size > guest::kGuestEnd) return -ENOMEM;
  size = page_up(size);
  const bool fixed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0;
  if (fixed && address % kPageSize != 0) return -EINVAL;
  if (fixed && !is_placeable(address, size)) return -ENOMEM;
  if ((flags & MAP_FIXED) != 0) drop_code(Range::sized(address, size));

  Mapping mapping{.protection = readable(protection) & kAccessBits,
                  .shared = (flags & MAP_TYPE) != MAP_PRIVATE};
  std::optional<debuginfo::ElfImage> image;
  if ((flags & MAP_ANONYMOUS) == 0) {
    mapping.path = std::make_shared<const std::string>(path_of_descriptor(fd));
    if (mapping.allows(PROT_EXEC) && !mapping.shared) image = debuginfo::ElfImage::from_descriptor(fd);
    mapping.kind = image ? Mapping::Kind::kModule : Mapping::Kind::kFile;
  } else if ((flags & (MAP_STACK | MAP_GROWSDOWN)) != 0) {
    mapping.kind = Mapping::Kind::kStack;
    mapping.grows_down = (flags & MAP_GROWSDOWN) != 0;
  }
  const bool kernel_places = !fixed && mapping.path && mapping.path->ends_with("[io_uring]");
  {
    std::optional<guest::StoppedWorld> stopped;
    if (kernel_places) stopped.emplace(process().world, *Thread::current());
    const auto lock = process().space.lock();
    const std::uint64_t added = fixed ? unmapped_bytes(Range::sized(address, size)) : size;
    if (added != 0 && !guest::kMainStackZone.contains(fixed ? address : 0) && !may_add(mapping, added))
      return -ENOMEM;
    if (!fixed) {
      const auto chosen = choose_address(address, size, protection, flags);
      if (!chosen) return -ENOMEM;
      address = *chosen;
    }
    const auto map = [&](Address at, int more_flags) {
      return raw_syscall(SYS_mmap, at, size, readable(protection), flags | more_flags, fd, offset);
    };
    const long result = kernel_places ? map_below(address + size, [&] { return map(0, 0); })
                                      : map(address, fixed ? 0 : MAP_FIXED);
    if (syscall_failed(result)) return result;
    if (!guest::in_guest_space(address = result, size)) {
      raw_syscall(SYS_munmap, address, size);
      return -ENOMEM;
    }
    mapping.range = Range::sized(address, size);
    // What a fixed mapping has replaced cannot be brought back.
    if (const long failure = lock_new_mapping(mapping); failure != 0 && added == size) {
      raw_syscall(SYS_munmap, address, size);
      return failure;
    }
    record_mapping(mapping);
  }
  if (const auto bias = image ? image->load_bias(address, offset) : std::nullopt) {
    add_module(*image, *mapping.path, *bias);
  }
  return static_cast<long>(address);
}

long unmap_memory(Address address, std::uint64_t size) {
  if (size == 0 || address % kPageSize != 0 || size > 128 * kTiB || address > 128 * kTiB - size)
    return -EINVAL;
  const Range range = Range::sized(address, page_up(size)).clipped_to(guest::kGuestSpace);
  if (range.empty()) return 0;
  drop_code(range);
  const auto lock = process().space.lock();
  const long result = raw_syscall(SYS_munmap, range.start, range.size());
  if (result == 0) record_unmapping(range);
  return result;
}

long protect_memory(const Call& call) {
  if (call.args[0] % kPageSize != 0) return -EINVAL;
  if (!guest::in_guest_space(call.args[0], call.args[1])) return -ENOMEM;
  Range range = Range::sized(call.args[0], page_up(call.args[1]));
  int protection = readable(static_cast<int>(call.args[2]));
  if ((protection & PROT_GROWSDOWN) != 0) {
    if (kernel().main_stack.contains(range.start)) protection &= ~PROT_GROWSDOWN;
    range.start = bottom_of_stack(range.start);
  }
  const bool was_relied_on = is_relied_on(range);
  long result = 0;
  {
    const auto lock = process().space.lock();
    result = raw_syscall(static_cast<long>(call.number), range.start, range.size(), protection, call.args[3]);
    // The kernel changes what lies before a hole.
    const Address mapped_end = process().space.first_without(range, PROT_NONE);
    if (result == 0 || (result == -ENOMEM && mapped_end != range.end)) {
      process().space.protect({range.start, mapped_end}, protection & kAccessBits);
      tool().on_protected({range.start, mapped_end}, protection & kAccessBits);
    }
  }
  if (was_relied_on) process().translations->invalidate(range);
  return result;
}

long remap_memory(Address from, std::uint64_t old_size, std::uint64_t new_size, int flags, Address to) {
  if (from % kPageSize != 0 || new_size == 0) return -EINVAL;
  if (!guest::in_guest_space(from, old_size)) return -EFAULT;
  if (new_size > guest::kGuestEnd) return -ENOMEM;
  const Range old = Range::sized(from, page_up(old_size));
  new_size = page_up(new_size);
  const bool fixed = (flags & MREMAP_FIXED) != 0;
  if (fixed && !is_placeable(to, new_size)) return -EINVAL;
  if (fixed) drop_code(Range::sized(to, new_size));
  if (holds_code(old)) invalidate_after_call(old);

  const auto lock = process().space.lock();
  auto mapping = process().space.find(from);
  if (!mapping) return -EFAULT;
  if (new_size > old.size() && !may_add(*mapping, new_size - old.size())) return -ENOMEM;
  const Range growth{old.end, from + new_size};
  const bool has_room =
      growth.empty() || (growth.end <= guest::kMappingZone.end && process().space.is_free(growth));
  if (!fixed && has_room && !old.empty() && (flags & MREMAP_DONTUNMAP) == 0) {
    const long result = raw_syscall(SYS_mremap, from, old.size(), new_size, flags & ~MREMAP_MAYMOVE);
    if (syscall_failed(result)) return result;
    mapping->range = growth;
    if (!growth.empty()) {
      record_mapping(*mapping);
      copy_fork_advice(from, growth);
    }
    if (growth.end < old.end) record_unmapping({growth.end, old.end});
    return result;
  }
  if ((flags & MREMAP_MAYMOVE) == 0) return flags == 0 ? -ENOMEM : -EINVAL;
  if (!fixed) {
    // What has grown once will grow again, so it goes to the bottom of twice the room.
    auto chosen = process().space.place(0, 2 * new_size);
    if (!chosen) chosen = process().space.place(0, new_size);
    if (!chosen) return -ENOMEM;
    to = *chosen;
  }
  // A size of 0 makes a second view of a shared mapping.
  mapping->range = {from, from};
  const auto pieces = old.empty()
                          ? std::vector{*mapping}
                          : process().space.within(Range::sized(from, std::min(old.size(), new_size)));
  const long result = raw_syscall(SYS_mremap, from, old.size(), new_size, flags | MREMAP_FIXED, to);
  if (syscall_failed(result)) return result;
  if ((flags & MREMAP_DONTUNMAP) == 0) tool().on_moving(old);
  record_move(pieces, from, Range::sized(to, new_size), new_size > old.size());
  (flags & MREMAP_DONTUNMAP) != 0 ? tool().on_memory_written(old) : record_unmapping(old);
  return result;
}

// Natively the data segment or malloc's memory lies below the first break, and programs touch it.
void start_break() {
  kernel().program_break = guest::kBreakZone.start;
  set_break(guest::kBreakZone.start + kPageSize);
}

long set_break(Address address) {
  const auto lock = process().space.lock();
  Address& current = kernel().program_break;
  if (!guest::kBreakZone.contains(address)) return static_cast<long>(current);
  const Range growth{page_up(current), page_up(address)};
  if (growth.end < growth.start) {
    raw_syscall(SYS_munmap, growth.end, growth.start - growth.end);
    record_unmapping({growth.end, growth.start});
  } else if (!growth.empty()) {
    constexpr int kProtection = PROT_READ | PROT_WRITE;
    constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (!guest::within_memory_limits(process().space, growth.size(), true) ||
        syscall_failed(raw_syscall(SYS_mmap, growth.start, growth.size(), kProtection, kFlags, -1)))
      return static_cast<long>(current);
    const Mapping mapping{growth, kProtection, Mapping::Kind::kBreak};
    if (lock_new_mapping(mapping) != 0) {
      raw_syscall(SYS_munmap, growth.start, growth.size());
      return static_cast<long>(current);
    }
    record_mapping(mapping);
  }
  tool().on_break_moved(std::exchange(current, address), address);
  return static_cast<long>(address);
}

}  // namespace mylna::os
