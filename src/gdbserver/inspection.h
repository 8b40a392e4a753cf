#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "guest/thread.h"

// The stopped program's threads, libraries and memory.
namespace mylna::gdbserver {

std::vector<guest::Thread*> all_threads();
guest::Thread* find_thread(std::uint64_t tid);
std::string thread_list_xml();
// The dynamic linker's list, and the objects that a tool has loaded behind its back.
std::string library_list_xml();

// As much of the range's start as can be read.
std::string read_memory(Range range);
// Also where the program itself may not write.
bool write_memory(Address address, std::string_view bytes);
// Of the variable at `offset` in the object that the dynamic linker's `link_map` describes.
std::optional<Address> thread_local_address(const guest::Thread& thread, Address link_map,
                                            std::uint64_t offset);

}  // namespace mylna::gdbserver
