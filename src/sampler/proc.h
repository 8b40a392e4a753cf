#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"

// What /proc says. A process can vanish at any time: then the answers are empty.
namespace mylna::sampler::proc {

struct CodeMapping {
  Range range;
  std::uint64_t file_offset = 0;
  std::uint64_t inode = 0;
  std::string name;  // a path, "[vdso]" and the like, or empty
};

std::string path(pid_t id, std::string_view entry);
std::string read(pid_t id, std::string_view entry);
std::string thread_name(pid_t thread);
std::string command(pid_t process);
// A number from the status file, such as "Tgid"; 0 if there is none.
pid_t status_number(pid_t thread, std::string_view key);
std::vector<pid_t> threads(pid_t process);
// `root` and its descendants, parents first, without the calling process.
std::vector<pid_t> family(pid_t root);
std::vector<CodeMapping> code_mappings(pid_t thread);

}  // namespace mylna::sampler::proc
