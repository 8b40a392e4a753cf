#include "os/memory/object_mappings.h"

#include <sys/shm.h>

#include <cerrno>

#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "os/memory/mapping_records.h"

namespace mylna::os {

long attach_shared_memory(int id, Address address, int flags) {
  shmid_ds status{};
  if (shmctl(id, IPC_STAT, &status) != 0) return -errno;
  const std::uint64_t size = page_up(status.shm_segsz);
  if (address != 0 && !is_placeable(address, size)) return -EINVAL;
  if (address != 0 && (flags & SHM_REMAP) != 0) drop_code(Range::sized(page_down(address), size));
  const auto lock = process().space.lock();
  if (address == 0)
    address = process().space.place(0, align_up(size, kHugePageSize), kHugePageSize).value_or(0);
  if (address == 0) return -ENOMEM;
  const long result = raw_syscall(SYS_shmat, id, address, flags);
  if (syscall_failed(result)) return result;
  const int protection =
      PROT_READ | ((flags & SHM_RDONLY) != 0 ? 0 : PROT_WRITE) | ((flags & SHM_EXEC) != 0 ? PROT_EXEC : 0);
  // The pieces of one attachment are known by this string's address.
  record_mapping({Range::sized(result, size), protection, guest::Mapping::Kind::kFile, true,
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
  record_mapping({Range::sized(to, size), PROT_READ | PROT_WRITE, guest::Mapping::Kind::kFile, true,
                  std::make_shared<const std::string>("/[aio]")});
  return guest::write(context_pointer, to) ? 0 : -EFAULT;
}

// The kernel unmaps the ring. Until the table has heard of that, its addresses are not given out again.
long destroy_async_io(Thread& thread, const Call& call) {
  const auto ring = process().space.find(call.args[0]);
  const long result = blocking_syscall(thread, call);
  const auto lock = process().space.lock();
  if (result == 0 && ring) record_unmapping(ring->range);
  return result;
}

}  // namespace mylna::os
