#pragma once

#include <array>
#include <span>
#include <string>

#include "options/options.h"

namespace mylna::translate {

// A part of the code cache. It begins at a page.
struct ImageSection {
  enum class Use : std::uint8_t { kAll, kSome, kSomeAsCode };  // what is used in part is mapped, not read

  std::uint8_t* start;
  std::size_t size;  // or the most that may be loaded
  Use use;
};
inline constexpr std::size_t kImageSections = 7;
using ImageSections = std::array<ImageSection, kImageSections>;

// The user's folder of stored translations, with an image for each program and way of running it. An image is
// replaced whole, so any number of processes may share it. No failure is ever reported: it costs only time.
class ImageFolder {
 public:
  ImageFolder(const options::Options& options, const std::string& executable);

  // Sets the sections' sizes, if the image is whole and the user's own. If not, they hold nothing of use.
  bool load(ImageSections& sections) const;
  // Whether this is still the process that started, with the same user and the same root.
  bool may_write() const;
  // Removes the images that were used longest ago, if the folder grows too large.
  void save(const ImageSections& sections) const;
  void remove() const;

 private:
  struct Identity {
    std::uint64_t process, user, root_device, root_inode;

    bool operator==(const Identity&) const = default;
  };
  static Identity present_identity();
  void make_room() const;

  std::string folder_, path_;
  std::uint64_t key_, most_bytes_;
  Identity identity_ = present_identity();
};

std::uint64_t hash_of(std::span<const std::uint8_t> bytes, std::uint64_t seed = 0);

}  // namespace mylna::translate
