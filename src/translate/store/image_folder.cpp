#include "translate/store/image_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <vector>

#include "base/install_paths.h"
#include "guest/thread.h"
#include "x86/cpu.h"

namespace mylna::translate {
namespace {

constexpr std::string_view kImageSuffix = ".translations";
constexpr std::size_t kChunkBytes = 128 * kKiB;

// The sections follow it, each from the start of a page.
struct ImageHeader {
  std::array<std::uint64_t, kImageSections> sizes;
  std::uint64_t checksum;  // of the key, the sizes and the sections
};

class OpenFile {
 public:
  explicit OpenFile(int descriptor) : fd(descriptor) {}
  ~OpenFile() {
    if (fd >= 0) close(fd);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  bool read(void* to, std::size_t size, std::uint64_t offset) const {
    return pread(fd, to, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
  }
  bool write(const void* from, std::size_t size, std::uint64_t offset) const {
    return pwrite(fd, from, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
  }

  const int fd;
};

std::uint64_t hash_of_text(std::string_view text, std::uint64_t seed) {
  return hash_of({pointer_to(address_of(text.data())), text.size()}, seed);
}

// These say where results go, and often differ from run to run. Any other option may bear on translation.
bool is_about_output(std::string_view argument) {
  constexpr std::array kStarts{"--log-",
                               "--xml",
                               "--json-file",
                               "--sarif-file",
                               "--massif-out-file",
                               "--suppressions",
                               "--stats",
                               "--traced-child",
                               "--translation-cache",
                               "--command-line-only",
                               "-q",
                               "--quiet"};
  return std::ranges::any_of(kStarts, [argument](const char* start) { return argument.starts_with(start); });
}

std::uint64_t key_for(const options::Options& options, const std::string& executable) {
  struct stat runtime {};
  stat(libexec_path("mylna-runtime").c_str(), &runtime);
  const x86::HostCpu& cpu = x86::host_cpu();
  std::uint64_t key = hash_of_text(
      fmt::format("{} {} {} {} {} {} {} {} {} {}", runtime.st_ino, runtime.st_size, runtime.st_ctim.tv_sec,
                  runtime.st_ctim.tv_nsec, cpu.xsave_components, cpu.exchanges_at_extended_pause,
                  guest::Thread::context_offset(), options.called_as_valgrind, options.tool, executable),
      0);
  for (const std::string& argument : options.arguments) {
    if (!is_about_output(argument)) key = hash_of_text(argument, key);
  }
  return key;
}

std::uint64_t checksum_of_sizes(const ImageHeader& header, std::uint64_t key) {
  return hash_of({pointer_to(address_of(&header.sizes)), sizeof header.sizes}, key);
}

// What is loaded becomes code, so nobody else may have written it.
bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & 022) == 0;
}

// It makes ~/.cache too, but no home, and nothing in another user's home, as under sudo.
bool make_folder(const std::string& path, int missing_parents = 1) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) return is_private(status);
  const std::string parent = path.substr(0, path.rfind('/'));
  const bool has_parent = stat(parent.c_str(), &status) == 0
                              ? status.st_uid == geteuid() || (status.st_mode & S_ISVTX) != 0
                              : missing_parents > 0 && make_folder(parent, missing_parents - 1);
  return has_parent && mkdir(path.c_str(), 0700) == 0;
}

}  // namespace

std::uint64_t hash_of(std::span<const std::uint8_t> bytes, std::uint64_t seed) {
  const std::array parts{XXH3_64bits(bytes.data(), bytes.size()), seed};
  return XXH3_64bits(parts.data(), sizeof parts);
}

ImageFolder::ImageFolder(const options::Options& options, const std::string& executable)
    : folder_(options.translation_cache_dir),
      key_(key_for(options, executable)),
      most_bytes_(options.translation_cache_bytes) {
  path_ = fmt::format("{}/{:016x}{}", folder_, key_, kImageSuffix);
}

ImageFolder::Identity ImageFolder::present_identity() {
  struct stat root {};
  stat("/", &root);
  return {static_cast<std::uint64_t>(getpid()), geteuid(), root.st_dev, root.st_ino};
}

bool ImageFolder::may_write() const { return present_identity() == identity_; }

bool ImageFolder::load(ImageSections& sections) const {
  const OpenFile file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status {};
  ImageHeader header{};
  if (fstat(file.fd, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(status) ||
      !file.read(&header, sizeof header, 0))
    return false;
  std::vector<std::uint8_t> buffer(kChunkBytes);
  std::uint64_t checksum = checksum_of_sizes(header, key_), offset = kPageSize;
  for (std::size_t index = 0; index < sections.size(); ++index) {
    ImageSection& section = sections[index];
    if (header.sizes[index] > section.size) return false;
    section.size = header.sizes[index];
    for (std::size_t done = 0; done < section.size; done += kChunkBytes) {
      const std::span chunk(section.use == ImageSection::Use::kAll ? section.start + done : buffer.data(),
                            std::min(kChunkBytes, section.size - done));
      if (!file.read(chunk.data(), chunk.size(), offset + done)) return false;
      checksum = hash_of(chunk, checksum);
    }
    offset += page_up(section.size);
  }
  if (checksum != header.checksum) return false;

  offset = kPageSize;
  for (const ImageSection& section : sections) {
    const int access =
        PROT_READ | PROT_WRITE | (section.use == ImageSection::Use::kSomeAsCode ? PROT_EXEC : 0);
    // A file system may refuse to map code.
    if (section.use != ImageSection::Use::kAll && section.size != 0 &&
        mmap(section.start, section.size, access, MAP_PRIVATE | MAP_FIXED, file.fd,
             static_cast<off_t>(offset)) == MAP_FAILED &&
        !file.read(section.start, section.size, offset))
      return false;
    offset += page_up(section.size);
  }
  constexpr time_t kFreshSeconds = 600;
  if (time(nullptr) - status.st_mtime > kFreshSeconds) futimens(file.fd, nullptr);
  return true;
}

void ImageFolder::save(const ImageSections& sections) const {
  ImageHeader header{};
  std::uint64_t bytes = kPageSize;
  for (std::size_t index = 0; index < sections.size(); ++index)
    bytes += page_up(header.sizes[index] = sections[index].size);
  rlimit limit{};
  struct statvfs disk {};
  // The last of a disk's room is for the user's own files.
  if (bytes > most_bytes_ / 2 || getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes > limit.rlim_cur ||
      !make_folder(folder_) || statvfs(folder_.c_str(), &disk) != 0 ||
      disk.f_bavail * disk.f_frsize < 4 * bytes + 256 * kMiB)
    return;

  std::string partial = fmt::format("{}/XXXXXX{}", folder_, kImageSuffix);
  const OpenFile file(mkostemps(partial.data(), kImageSuffix.size(), O_CLOEXEC));
  if (file.fd < 0) return;
  header.checksum = checksum_of_sizes(header, key_);
  bool is_whole = true;
  std::uint64_t offset = kPageSize;
  for (const ImageSection& section : sections) {
    for (std::size_t done = 0; is_whole && done < section.size; done += kChunkBytes) {
      const std::span chunk(section.start + done, std::min(kChunkBytes, section.size - done));
      header.checksum = hash_of(chunk, header.checksum);
      is_whole = file.write(chunk.data(), chunk.size(), offset + done);
    }
    offset += page_up(section.size);
  }
  is_whole = is_whole && file.write(&header, sizeof header, 0);
  // File systems flush a file that is renamed over another, and a torn image is only ignored.
  if (is_whole) remove();
  if (!is_whole || rename(partial.c_str(), path_.c_str()) != 0) unlink(partial.c_str());
  make_room();
}

void ImageFolder::remove() const { unlink(path_.c_str()); }

void ImageFolder::make_room() const {
  struct Image {
    std::pair<time_t, long> used;
    std::uint64_t bytes;
    std::string name;
  };
  DIR* listing = opendir(folder_.c_str());
  if (listing == nullptr) return;
  std::vector<Image> images;
  std::uint64_t bytes = 0;
  while (const dirent* entry = readdir(listing)) {
    struct stat status {};
    const std::string name = static_cast<const char*>(entry->d_name);
    if (!name.ends_with(kImageSuffix) ||
        fstatat(dirfd(listing), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    images.push_back(
        {{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, static_cast<std::uint64_t>(status.st_size), name});
    bytes += images.back().bytes;
  }
  std::ranges::sort(images, {}, &Image::used);
  for (auto oldest = images.begin(); bytes > most_bytes_; ++oldest) {
    unlinkat(dirfd(listing), oldest->name.c_str(), 0);
    bytes -= oldest->bytes;
  }
  closedir(listing);
}

}  // namespace mylna::translate
