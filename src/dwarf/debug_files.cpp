#include "dwarf/debug_files.h"

#include <fmt/core.h>
#include <zlib.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace mylna::dwarf {
namespace {

using debuginfo::ElfImage;

constexpr std::string_view kSystemDebugRoot = "/usr/lib/debug";

// Both kinds of link section hold a file name, a NUL and something that identifies the file.
struct Link {
  std::string name;
  std::string_view identity;
};

std::optional<Link> read_link(const ElfImage& image, std::string_view section_name) {
  const Elf64_Shdr* section = image.find_section(section_name);
  if (section == nullptr) return std::nullopt;
  const auto bytes = image.contents(*section);
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const std::size_t end = text.find('\0');
  if (end == 0 || end == std::string_view::npos || text.size() - end <= sizeof(std::uint32_t))
    return std::nullopt;
  return Link{std::string(text.substr(0, end)), text.substr(end + 1)};
}

bool has_checksum(const ElfImage& image, const Link& link) {
  std::uint32_t wanted = 0;
  std::memcpy(&wanted, link.identity.data() + link.identity.size() - sizeof wanted, sizeof wanted);
  return crc32_z(0, image.bytes().data(), image.bytes().size()) == wanted;
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  return realpath(path.c_str(), buffer.data()) != nullptr ? buffer.data() : path;
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash);
}

std::vector<std::string> debug_roots(const debuginfo::SymbolizerSettings& settings) {
  std::vector<std::string> roots{settings.effective_debug_root()};
  if (!settings.extra_debuginfo_path.empty()) roots.push_back(settings.extra_debuginfo_path);
  return roots;
}

std::vector<std::string> paths_by_build_id(const std::string& id,
                                           const debuginfo::SymbolizerSettings& settings) {
  std::vector<std::string> paths;
  if (id.size() <= 2) return paths;
  for (const std::string& root : debug_roots(settings)) {
    paths.push_back(fmt::format("{}/.build-id/{}/{}.debug", root, id.substr(0, 2), id.substr(2)));
  }
  return paths;
}

}  // namespace

bool ElfFile::has_dwarf() const {
  const Elf64_Shdr* info = image.find_section(".debug_info");
  return (info != nullptr && info->sh_type != SHT_NOBITS) || image.find_section(".zdebug_info") != nullptr;
}

std::optional<ElfFile> find_debug_file(const ElfFile& module, const debuginfo::SymbolizerSettings& settings) {
  const std::string id = module.image.build_id();
  const auto link = read_link(module.image, ".gnu_debuglink");
  const std::string path = real_path(module.path);

  std::vector<std::string> candidates = paths_by_build_id(id, settings);
  if (link) {
    std::vector<std::string> folders{folder_of(path), folder_of(module.path)};
    // Debug files may be filed under /lib although /lib has become a link to /usr/lib.
    if (path.starts_with("/usr/")) folders.push_back(folder_of(path).substr(4));
    for (const std::string& folder : folders) {
      candidates.push_back(fmt::format("{}/{}", folder, link->name));
      candidates.push_back(fmt::format("{}/.debug/{}", folder, link->name));
      for (const std::string& root : debug_roots(settings)) {
        candidates.push_back(fmt::format("{}/{}/{}", root, folder, link->name));
      }
    }
  }
  if (!settings.extra_debuginfo_path.empty()) {
    candidates.push_back(settings.extra_debuginfo_path + path);
    if (link) candidates.push_back(settings.extra_debuginfo_path + '/' + link->name);
  }

  for (const std::string& candidate : candidates) {
    const auto image = ElfImage::open(candidate);
    if (!image || real_path(candidate) == path) continue;
    const std::string its_id = image->build_id();
    const bool same_build =
        !id.empty() && !its_id.empty() ? id == its_id : link && has_checksum(*image, *link);
    if (same_build) return ElfFile{candidate, *image};
  }
  return std::nullopt;
}

std::optional<ElfFile> find_alt_file(const ElfFile& file, const debuginfo::SymbolizerSettings& settings) {
  const auto link = read_link(file.image, ".gnu_debugaltlink");
  if (!link) return std::nullopt;
  std::string id;
  for (const char byte : link->identity) id += fmt::format("{:02x}", static_cast<std::uint8_t>(byte));

  std::vector<std::string> candidates = paths_by_build_id(id, settings);
  if (link->name.starts_with(kSystemDebugRoot)) {
    for (const std::string& root : debug_roots(settings)) {
      candidates.push_back(root + link->name.substr(kSystemDebugRoot.size()));
    }
  }
  candidates.push_back(link->name.starts_with('/') ? link->name
                                                   : folder_of(real_path(file.path)) + '/' + link->name);
  if (!settings.extra_debuginfo_path.empty())
    candidates.push_back(settings.extra_debuginfo_path + '/' + link->name);

  for (const std::string& candidate : candidates) {
    const auto image = ElfImage::open(candidate);
    if (image && image->build_id() == id) return ElfFile{candidate, *image};
  }
  return std::nullopt;
}

}  // namespace mylna::dwarf
