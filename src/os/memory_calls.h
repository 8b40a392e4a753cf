#pragma once

#include "os/kernel.h"

// The calls that change the address space. We choose every address, so that each has a shadow.
// Results are the kernel's: minus errno for a failure.
namespace mylna::os {

long map_memory(Address address, std::uint64_t size, int protection, int flags, int fd, std::uint64_t offset);
long unmap_memory(Address address, std::uint64_t size);
long protect_memory(const Call& call);
long remap_memory(Address from, std::uint64_t old_size, std::uint64_t new_size, int flags, Address to);
long advise_memory(Thread& thread, const Call& call);
long set_break(Address address);
long attach_shared_memory(int id, Address address, int flags);
long detach_shared_memory(Address address);
long set_up_async_io(unsigned events, Address context_pointer);
long lock_all_memory(int flags);

// Grows the main stack to at least `size` bytes. Returns false if it cannot.
bool grow_main_stack(std::uint64_t size, int protection);
// To what `ulimit -s` or --main-stacksize allows.
std::uint64_t main_stack_limit();
void follow_stack_limit();

// Records an ELF file that has been mapped with `bias`, and tells the tool.
void add_module(const debuginfo::ElfImage& image, const std::string& path, Address bias,
                guest::Module::Role role);
std::string path_of_descriptor(int fd);

}  // namespace mylna::os
