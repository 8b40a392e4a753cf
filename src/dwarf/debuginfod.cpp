#include "dwarf/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace mylna::dwarf {
namespace {

// It brings some thirty libraries along, so it is loaded only for a fetch.
struct ClientLibrary {
  template <class Function>
  Function* find(const char* name) const {
    return handle != nullptr ? reinterpret_cast<Function*>(dlsym(handle, name)) : nullptr;
  }

  void* handle = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
  decltype(&debuginfod_begin) begin = find<decltype(debuginfod_begin)>("debuginfod_begin");
  decltype(&debuginfod_set_progressfn) set_progress =
      find<decltype(debuginfod_set_progressfn)>("debuginfod_set_progressfn");
  decltype(&debuginfod_find_debuginfo) find_debuginfo =
      find<decltype(debuginfod_find_debuginfo)>("debuginfod_find_debuginfo");
  debuginfod_client* client = begin != nullptr ? begin() : nullptr;
};

const Debuginfod* fetching;

int report_progress(debuginfod_client* /*client*/, long /*done*/, long /*total*/) {
  if (fetching->on_progress) fetching->on_progress();
  return 0;
}

}  // namespace

Debuginfod::Debuginfod() {
  const char* urls = std::getenv(DEBUGINFOD_URLS_ENV_VAR);
  if (urls == nullptr || trim(urls).empty()) return;
  // The library's own defaults are three tries of 90 seconds.
  setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, std::to_string(kDefaultTimeoutSeconds).c_str(), 0);
  setenv(DEBUGINFOD_RETRY_LIMIT_ENV_VAR, "0", 0);
  void* shared = mmap(nullptr, sizeof *given_up_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared != MAP_FAILED) given_up_ = new (shared) std::atomic<bool>(false);
}

Debuginfod::~Debuginfod() {
  if (given_up_ != nullptr) munmap(given_up_, sizeof *given_up_);
}

std::optional<std::string> Debuginfod::fetch(const std::string& build_id) {
  if (given_up_ == nullptr || build_id.empty()) return std::nullopt;
  // With an empty list the library would not look into its cache either.
  if (*given_up_) setenv(DEBUGINFOD_URLS_ENV_VAR, " ", 1);
  static const ClientLibrary library;
  if (library.client == nullptr) return std::nullopt;
  fetching = this;
  library.set_progress(library.client, report_progress);

  const auto start = std::chrono::steady_clock::now();
  char* path = nullptr;
  const int file = library.find_debuginfo(library.client,
                                          reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, &path);
  const std::unique_ptr<char, decltype(&std::free)> owned_path(path, std::free);
  if (file >= 0) {
    close(file);
    return path;
  }
  // With several servers the error is that of any one, so only the time tells that one is dead.
  const long timeout = std::max(std::strtol(std::getenv(DEBUGINFOD_TIMEOUT_ENV_VAR), nullptr, 10), 1L);
  if (std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(timeout * 900)) *given_up_ = true;
  return std::nullopt;
}

}  // namespace mylna::dwarf
