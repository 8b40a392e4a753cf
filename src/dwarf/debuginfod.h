#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

namespace mylna::dwarf {

// Fetches debug files from the servers of $DEBUGINFOD_URLS into the cache that gdb uses. After one vain wait
// it uses only the cache, and so do the copies of it in forked processes.
class Debuginfod {
 public:
  Debuginfod();
  ~Debuginfod();
  Debuginfod(const Debuginfod&) = delete;
  Debuginfod& operator=(const Debuginfod&) = delete;

  // The path of the file in the cache.
  std::optional<std::string> fetch(const std::string& build_id);

  std::function<void()> on_progress;  // at least every few seconds of a fetch

  static constexpr int kDefaultTimeoutSeconds = 5;

 private:
  std::atomic<bool>* given_up_ = nullptr;  // null if there is no server
};

}  // namespace mylna::dwarf
