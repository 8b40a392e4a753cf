#pragma once

#include <sys/resource.h>

#include <functional>
#include <mutex>

// The runtime shares its resource limits with the guest, and must work when the guest has reached them.
namespace mylna {

// Where the hard limit leaves no descriptors above the soft one, puts a few aside. Call it again when the
// limit has changed.
void reserve_descriptors();

// Runs `attempt`, which opens up to three descriptors and says whether it could, or else sets errno. If it
// fails for lack of descriptors, it runs again with those that were put aside.
bool with_descriptor_room(const std::function<bool()>& attempt);

// The guest has set RLIMIT_FSIZE, which is not meant for our files.
void note_file_size_limit();

// Lifts that limit while it lives.
class UnlimitedFileSize {
 public:
  UnlimitedFileSize();
  ~UnlimitedFileSize();
  UnlimitedFileSize(const UnlimitedFileSize&) = delete;
  UnlimitedFileSize& operator=(const UnlimitedFileSize&) = delete;

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  rlimit before_{};
};

}  // namespace mylna
