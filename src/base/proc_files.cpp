#include "base/proc_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/own_limits.h"
#include "base/private_fd.h"

namespace mylna {
namespace {

PrivateFd proc_folder;

// The *at calls ignore their descriptor for an absolute path.
std::string path_in_proc(const std::string& name) { return proc_folder ? name : "/proc/" + name; }

}  // namespace

void hold_proc_folder() {
  if (proc_folder) return;
  with_descriptor_room([] { return proc_folder.adopt(open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC)); });
}

int open_in_proc(const std::string& name, int flags) {
  int fd = -1;
  with_descriptor_room(
      [&] { return (fd = openat(proc_folder.get(), path_in_proc(name).c_str(), flags | O_CLOEXEC)) >= 0; });
  return fd;
}

std::string read_link_in_proc(const std::string& name) {
  std::array<char, PATH_MAX> target;
  const ssize_t length =
      readlinkat(proc_folder.get(), path_in_proc(name).c_str(), target.data(), target.size());
  return {target.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

}  // namespace mylna
