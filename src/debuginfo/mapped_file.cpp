#include "debuginfo/mapped_file.h"

#include <deque>
#include <map>
#include <mutex>
#include <utility>

namespace mylna::debuginfo {
namespace {

struct MappedFiles {
  std::mutex mutex;
  std::map<std::pair<std::string, FileVersion>, MappedFile> all;
  std::deque<MappedFile*> unloaded;  // the oldest first
  std::uint64_t copied_bytes = 0;
};

MappedFiles& mapped_files() {
  static auto* const files = new MappedFiles;
  return *files;
}

// Package managers replace a file by renaming another.
bool is_packaged(std::string_view path) { return path.starts_with("/usr/lib") || path.starts_with("/lib"); }

}  // namespace

bool FileVersion::was_overwritten(const std::string& path, const ElfImage& image) const {
  const auto now = FileStamp::of(path);
  if (!now || *now == stamp || now->device != stamp.device || now->inode != stamp.inode) return false;
  return now->size != stamp.size || build_id.empty() || image.build_id() != build_id;
}

MappedFile& MappedFile::load(const std::string& path, const ElfImage& image) {
  const FileVersion version{image.stamp(), image.build_id()};
  const std::lock_guard lock(mapped_files().mutex);
  MappedFile& file = mapped_files().all.try_emplace({path, version}, path, version).first->second;
  if (!file.image_) file.image_ = image;
  ++file.loads_;
  return file;
}

void MappedFile::unload() {
  MappedFiles& files = mapped_files();
  const std::lock_guard lock(files.mutex);
  if (--loads_ != 0 || std::exchange(listed_as_unloaded_, true)) return;
  const std::uint64_t size = version_.stamp.size;
  if (size <= kLargestCopy && files.copied_bytes + size <= kMaxCopiedBytes && !is_packaged(path_) &&
      FileStamp::of(path_) == version_.stamp) {
    image_ = ElfImage::from_bytes({image_->bytes().begin(), image_->bytes().end()});
    files.copied_bytes += size;
    copied_ = true;
  }
  files.unloaded.push_back(this);
  if (files.unloaded.size() <= kMaxUnloadedFiles) return;
  MappedFile& oldest = *files.unloaded.front();
  files.unloaded.pop_front();
  oldest.listed_as_unloaded_ = false;
  if (std::exchange(oldest.copied_, false)) files.copied_bytes -= oldest.version_.stamp.size;
  if (oldest.loads_ == 0) oldest.image_.reset();
}

std::optional<ElfImage> MappedFile::image() const {
  const std::lock_guard lock(mapped_files().mutex);
  if (!image_ || (!copied_ && version_.was_overwritten(path_, *image_))) return std::nullopt;
  return image_;
}

}  // namespace mylna::debuginfo
