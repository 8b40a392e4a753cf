#pragma once

#include <optional>
#include <string>

#include "debuginfo/elf_image.h"

namespace mylna::debuginfo {

// Tells one version of an ELF file from all others.
struct FileVersion {
  FileStamp stamp;
  std::string build_id;

  // Whether the very file has been written to since. `image` is a mapping of it.
  bool was_overwritten(const std::string& path, const ElfImage& image) const;
  auto operator<=>(const FileVersion&) const = default;
};

// The ELF file that a process mapped, whatever has become of its path since. A mapping keeps it, so it takes
// no descriptor. Thread-safe.
class MappedFile {
 public:
  MappedFile(std::string path, FileVersion version) : path_(std::move(path)), version_(std::move(version)) {}

  // The same object for each load of the same version. It lives as long as the process.
  static MappedFile& load(const std::string& path, const ElfImage& image);
  // The file may be overwritten in place from now on, so it is copied if that is likely and cheap.
  void unload();

  const FileVersion& version() const { return version_; }
  // Nothing if the contents are gone.
  std::optional<ElfImage> image() const;

  // The contents of older files than these are let go: each takes one of the process's mappings.
  static constexpr std::size_t kMaxUnloadedFiles = 4096;
  static constexpr std::uint64_t kLargestCopy = 64 * kMiB;
  static constexpr std::uint64_t kMaxCopiedBytes = 256 * kMiB;

 private:
  std::string path_;
  FileVersion version_;
  std::optional<ElfImage> image_;
  unsigned loads_ = 0;
  bool copied_ = false;
  bool listed_as_unloaded_ = false;
};

}  // namespace mylna::debuginfo
