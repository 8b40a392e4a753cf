#pragma once

#include "os/kernel.h"

// Objects that are mapped without mmap: System V's shared memory, and the rings of asynchronous I/O.
namespace mylna::os {

long attach_shared_memory(int id, Address address, int flags);
long detach_shared_memory(Address address);
long set_up_async_io(unsigned events, Address context_pointer);
long destroy_async_io(Thread& thread, const Call& call);

}  // namespace mylna::os
