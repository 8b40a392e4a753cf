#include "dwarf/debug_files.h"
#include "dwarf/entries.h"

#include <fmt/core.h>
#include <lzma.h>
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

std::string_view section_text(const ElfImage& image, std::string_view name) {
  const Elf64_Shdr* section = image.find_section(name);
  const Bytes bytes = section != nullptr ? image.contents(*section) : Bytes();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::optional<Link> read_link(const ElfImage& image, std::string_view section_name) {
  const std::string_view text = section_text(image, section_name);
  const std::size_t end = text.find('\0');
  if (end == 0 || end == std::string_view::npos || text.size() - end <= sizeof(std::uint32_t))
    return std::nullopt;
  return Link{std::string(text.substr(0, end)), text.substr(end + 1)};
}

// DWARF 5's .debug_sup, in a file and in its supplement: a version, a flag, a name, and a checksum behind its
// length.
std::optional<Link> read_supplement_link(const ElfImage& image) {
  constexpr std::size_t kNameOffset = 3;
  const std::string_view text = section_text(image, ".debug_sup");
  const std::size_t end = text.find('\0', kNameOffset);
  if (end == std::string_view::npos || end + 2 > text.size()) return std::nullopt;
  return Link{std::string(text.substr(kNameOffset, end - kNameOffset)), text.substr(end + 2)};
}

std::optional<ElfFile> open_first(const std::vector<std::string>& paths,
                                  const std::function<bool(const ElfFile&)>& is_right) {
  for (const std::string& path : paths) {
    const auto image = ElfImage::open(path);
    if (image && is_right({path, *image})) return ElfFile{path, *image};
  }
  return std::nullopt;
}

std::optional<ElfFile> fetch(Debuginfod* debuginfod, const std::string& build_id,
                             const std::function<bool(const ElfFile&)>& is_right) {
  const auto path = debuginfod != nullptr ? debuginfod->fetch(build_id) : std::nullopt;
  return path ? open_first({*path}, is_right) : std::nullopt;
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

std::optional<ElfFile> DebugFiles::debug_file(const ElfFile& module) const {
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

  const auto is_right = [&](const ElfFile& file) {
    if (real_path(file.path) == path) return false;
    const std::string its_id = file.image.build_id();
    return !id.empty() && !its_id.empty() ? id == its_id : link && has_checksum(file.image, *link);
  };
  const auto found = open_first(candidates, is_right);
  return found ? found : fetch(debuginfod, id, is_right);
}

std::optional<ElfFile> DebugFiles::supplement(const ElfFile& file) const {
  auto link = read_link(file.image, ".gnu_debugaltlink");
  if (!link) link = read_supplement_link(file.image);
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

  const auto is_right = [&](const ElfFile& candidate) {
    const auto own = read_supplement_link(candidate.image);
    return own ? own->name.empty() && own->identity == link->identity : candidate.image.build_id() == id;
  };
  const auto found = open_first(candidates, is_right);
  return found ? found : fetch(debuginfod, id, is_right);
}

std::optional<ElfFile> DebugFiles::package(const std::string& module_path, const ElfFile& file) const {
  std::vector<std::string> candidates{module_path + ".dwp", file.path + ".dwp"};
  for (const std::string& root : debug_roots(settings)) {
    candidates.push_back(root + module_path + ".dwp");
    candidates.push_back(fmt::format("{}/{}.dwp", root, module_path.substr(module_path.rfind('/') + 1)));
  }
  return open_first(candidates,
                    [](const ElfFile& each) { return each.image.find_section(".debug_cu_index"); });
}

std::optional<ElfImage> embedded_symbols(const ElfImage& image) {
  constexpr std::size_t kLargest = 1 * kGiB;
  const Elf64_Shdr* section = image.find_section(".gnu_debugdata");
  if (section == nullptr) return std::nullopt;
  const Bytes packed = image.contents(*section);
  for (std::size_t room = 8 * packed.size() + kPageSize; room <= kLargest; room *= 4) {
    std::vector<std::uint8_t> bytes(room);
    std::uint64_t memory_limit = kLargest;
    std::size_t read = 0, written = 0;
    const lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, nullptr, packed.data(), &read,
                                                      packed.size(), bytes.data(), &written, room);
    if (result == LZMA_BUF_ERROR) continue;
    bytes.resize(written);
    return result == LZMA_OK ? ElfImage::from_bytes(std::move(bytes)) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace mylna::dwarf
