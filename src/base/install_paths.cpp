#include "base/install_paths.h"

#include <unistd.h>

#include <array>
#include <climits>

#include "base/error.h"

namespace mylna {
namespace {

std::string find_libexec_folder() {
  std::array<char, PATH_MAX> buffer{};
  if (readlink("/proc/thread-self/exe", buffer.data(), buffer.size() - 1) <= 0) {
    throw Error("cannot read /proc/self/exe: /proc must be mounted");
  }
  std::string folder = buffer.data();
  folder.erase(folder.rfind('/'));
  if (folder.ends_with("/libexec/mylna")) return folder;
  return folder.erase(folder.rfind('/')) + "/libexec/mylna";
}

}  // namespace

std::string libexec_path(std::string_view name) {
  static const std::string folder = find_libexec_folder();
  return folder + "/" + std::string(name);
}

}  // namespace mylna
