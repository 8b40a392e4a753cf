#include "os/memory_calls.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "base/raw_syscall.h"
#include "guest/layout.h"
#include "guest/memory.h"
#include "guest/memory_limits.h"
#include "os/kernel_placement.h"
#include "os/termination.h"

namespace mylna::os {
namespace {

using guest::Mapping;
constexpr int kAccessBits = PROT_READ | PROT_WRITE | PROT_EXEC;
constexpr std::uint64_t kHugePageSize = 2 * kMiB;

// The translator reads what the guest may execute, and on x86 whatever can be written can be read.
int readable(int protection) {
  return (protection & (PROT_EXEC | PROT_WRITE)) != 0 ? protection | PROT_READ : protection;
}

bool holds_code(Range range) {
  const auto mappings = process().space.within(range);
  return std::any_of(mappings.begin(), mappings.end(),
                     [](const Mapping& each) { return each.allows(PROT_EXEC); });
}

// Comes before the address space's lock is taken: the translator takes the two the other way round.
void drop_code(Range range) {
  if (!holds_code(range)) return;
  for (const auto& module : process().modules.unload(range)) {
    kernel().on_module_unloaded(*module);
    tool().on_module_unloaded(*module);
  }
  process().translations->forget(range);
}

void record_unmapping(Range range) {
  for (const Mapping& old : process().space.within(range)) tool().on_unmapped(old.range);
  process().space.remove(range);
}

void record_mapping(const Mapping& mapping) {
  if (!process().space.is_free(mapping.range)) record_unmapping(mapping.range);
  process().space.add(mapping);
  tool().on_mapped(mapping);
}

bool may_add(const Mapping& mapping, std::uint64_t bytes) {
  return guest::within_memory_limits(process().space, bytes, mapping.allows(PROT_WRITE) && !mapping.shared);
}

bool is_placeable(Address address, std::uint64_t size) {
  if (guest::in_guest_space(address, size)) return true;
  static std::atomic<bool> warned;
  if (!warned.exchange(true) && address < 128 * kTiB) {
    process().log.info(
        fmt::format("Warning: a fixed mapping at {:#x} is refused: the program's addresses end at {:#x}.",
                    address, guest::kGuestEnd));
  }
  return false;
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

}  // namespace

std::string path_of_descriptor(int fd) {
  std::array<char, PATH_MAX> path;
  const ssize_t length =
      readlink(fmt::format("/proc/thread-self/fd/{}", fd).c_str(), path.data(), path.size());
  return {path.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

void add_module(const debuginfo::ElfImage& image, const std::string& path, Address bias,
                guest::Module::Role role) {
  const Range unbiased = image.load_range();
  const auto module = process().modules.add(
      {{path, {unbiased.start + bias, unbiased.end + bias}, bias}, role, std::string(image.soname())});
  if (!module) return;
  note_cleanup_functions(*module, image);
  kernel().on_module_loaded(*module, image);
  tool().on_module_loaded(*module, image);
}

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
  }
  const bool kernel_places = !fixed && mapping.path && mapping.path->ends_with("[io_uring]");
  {
    std::optional<guest::StoppedWorld> stopped;
    if (kernel_places) stopped.emplace(process().world, *Thread::current());
    const auto lock = process().space.lock();
    // A fixed mapping nearly always replaces a reservation, which has been counted.
    if (!fixed) {
      if (!may_add(mapping, size)) return -ENOMEM;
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
    record_mapping(mapping);
  }
  if (const auto bias = image ? image->load_bias(address, offset) : std::nullopt) {
    add_module(*image, *mapping.path, *bias, kernel().loading);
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
  if ((protection & PROT_GROWSDOWN) != 0 && kernel().main_stack.contains(range.start)) {
    protection &= ~PROT_GROWSDOWN;
    range.start = kernel().main_stack.start;
  }
  const bool held_code = holds_code(range);
  long result = 0;
  {
    const auto lock = process().space.lock();
    result = raw_syscall(static_cast<long>(call.number), range.start, range.size(), protection, call.args[3]);
    // The kernel changes what lies before a hole.
    const Address mapped_end = process().space.first_without(range, PROT_NONE);
    if (result == 0 || (result == -ENOMEM && mapped_end != range.end)) {
      process().space.protect({range.start, mapped_end}, protection & kAccessBits);
    }
  }
  if (held_code) process().translations->invalidate(range);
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
  if (holds_code(old)) process().translations->invalidate(old);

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
    if (!growth.empty()) record_mapping(*mapping);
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
  const long result = raw_syscall(SYS_mremap, from, old.size(), new_size, flags | MREMAP_FIXED, to);
  if (syscall_failed(result)) return result;
  mapping->range = Range::sized(to, new_size);
  record_mapping(*mapping);
  tool().on_moved(Range::sized(from, std::min(old.size(), new_size)), to);
  (flags & MREMAP_DONTUNMAP) != 0 ? tool().on_memory_written(old) : record_unmapping(old);
  return result;
}

long advise_memory(Thread& thread, const Call& call) {
  if (!guest::in_guest_space(call.args[0], call.args[1]))
    return call.args[0] % kPageSize != 0 ? -EINVAL : -ENOMEM;
  const long result = blocking_syscall(thread, call);
  const Range range = Range::sized(call.args[0], page_up(call.args[1]));
  const std::uint64_t advice = call.args[2];
  if (result == 0 && (advice == MADV_DONTNEED || advice == MADV_REMOVE)) {
    if (holds_code(range)) process().translations->invalidate(range);
    tool().on_memory_written(range);
  }
  return result;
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
    record_mapping({growth, kProtection, Mapping::Kind::kBreak});
  }
  current = address;
  return static_cast<long>(address);
}

long attach_shared_memory(int id, Address address, int flags) {
  shmid_ds status{};
  if (shmctl(id, IPC_STAT, &status) != 0) return -errno;
  const std::uint64_t size = page_up(status.shm_segsz);
  if (address != 0 && !is_placeable(address, size)) return -EINVAL;
  const auto lock = process().space.lock();
  if (address == 0)
    address = process().space.place(0, align_up(size, kHugePageSize), kHugePageSize).value_or(0);
  if (address == 0) return -ENOMEM;
  const long result = raw_syscall(SYS_shmat, id, address, flags);
  if (syscall_failed(result)) return result;
  const int protection =
      PROT_READ | ((flags & SHM_RDONLY) != 0 ? 0 : PROT_WRITE) | ((flags & SHM_EXEC) != 0 ? PROT_EXEC : 0);
  // The pieces of one attachment are known by this string's address.
  record_mapping({Range::sized(result, size), protection, Mapping::Kind::kFile, true,
                  std::make_shared<const std::string>("/SYSV")});
  return result;
}

long detach_shared_memory(Address address) {
  const auto first = process().space.find(address);
  if (!first) return -EINVAL;
  drop_code(first->range);
  const auto lock = process().space.lock();
  const long result = raw_syscall(SYS_shmdt, address);
  for (auto piece = first; result == 0 && piece && piece->path == first->path;
       piece = process().space.find(address)) {
    record_unmapping(piece->range);
    address = piece->range.end;
  }
  return result;
}

// The kernel maps the ring where it likes, and libaio reads it. Moving it renames the context.
long set_up_async_io(unsigned events, Address context_pointer) {
  constexpr std::uint64_t kHeaderBytes = 32, kEventBytes = 32;
  auto ring = guest::read<Address>(context_pointer);
  if (!ring) return -EFAULT;
  if (const long result = raw_syscall(SYS_io_setup, events, &*ring); result != 0) return result;
  const std::uint64_t size = page_up(kHeaderBytes + kEventBytes * pointer_to<std::uint32_t>(*ring)[1]);
  const auto lock = process().space.lock();
  const Address to = process().space.place(0, size).value_or(0);
  if (to == 0 ||
      syscall_failed(raw_syscall(SYS_mremap, *ring, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to))) {
    raw_syscall(SYS_io_destroy, *ring);
    return -ENOMEM;
  }
  record_mapping({Range::sized(to, size), PROT_READ | PROT_WRITE, Mapping::Kind::kFile, true,
                  std::make_shared<const std::string>("/[aio]")});
  return guest::write(context_pointer, to) ? 0 : -EFAULT;
}

// The real call would try to fill terabytes of shadow. Later mappings are not locked.
long lock_all_memory(int flags) {
  if ((flags & (MCL_CURRENT | MCL_FUTURE)) == 0 || (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) != 0)
    return -EINVAL;
  if ((flags & MCL_CURRENT) == 0) return 0;
  for (const Mapping& mapping : process().space.within(guest::kGuestSpace)) {
    if (!mapping.allows(PROT_READ) || mapping.kind == Mapping::Kind::kHeap ||
        mapping.kind == Mapping::Kind::kStack)
      continue;
    const long result = raw_syscall(SYS_mlock2, mapping.range.start, mapping.range.size(), MLOCK_ONFAULT);
    if (result != 0) return result;
  }
  return 0;
}

std::uint64_t main_stack_limit() {
  constexpr std::uint64_t kSmallest = 128 * kKiB, kInPlaceOfUnlimited = 4 * kGiB;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  const std::uint64_t asked = process().options.main_stacksize;
  const std::uint64_t size = asked != 0                        ? asked
                             : limit.rlim_cur == RLIM_INFINITY ? kInPlaceOfUnlimited
                                                               : limit.rlim_cur;
  return page_up(std::clamp(size, kSmallest, guest::kMainStackZone.size()));
}

bool grow_main_stack(std::uint64_t size, int protection) {
  Range& stack = kernel().main_stack;
  if (stack.empty()) stack = {guest::kMainStackZone.end, guest::kMainStackZone.end};
  const Range more{stack.end - size, stack.start};
  if (more.empty()) return true;
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK | MAP_FIXED_NOREPLACE;
  if (syscall_failed(map_memory(more.start, more.size(), protection, kFlags, -1, 0))) return false;
  stack.start = more.start;
  tool().on_stack_created(more);
  return true;
}

void follow_stack_limit() {
  const Range old = kernel().main_stack;
  const auto mapping = process().space.find(old.start);
  if (!mapping || !grow_main_stack(main_stack_limit(), mapping->protection)) return;
  Thread& thread = *Thread::current();
  if (thread.calls.home() == old) thread.calls.set_home(kernel().main_stack);
}

}  // namespace mylna::os
