#include "debuginfo/elf_image.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace mylna::debuginfo {
namespace {

// Cut back to the last NUL, so that every string that starts inside also ends inside.
std::string_view as_string_table(std::span<const std::uint8_t> bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return text.substr(0, text.rfind('\0') + 1);
}

std::string_view string_at(std::string_view table, std::uint64_t offset) {
  return offset < table.size() ? std::string_view(table.data() + offset) : std::string_view();
}

std::string build_id_in_notes(std::span<const std::uint8_t> notes, std::uint64_t declared_alignment) {
  const std::uint64_t alignment = declared_alignment == 8 ? 8 : 4;
  for (std::uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= notes.size();) {
    Elf64_Nhdr note;
    std::memcpy(&note, &notes[at], sizeof note);
    const std::uint64_t name = at + sizeof note;
    const std::uint64_t payload = align_up(name + note.n_namesz, alignment);
    if (payload + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && std::memcmp(&notes[name], "GNU", 4) == 0) {
      constexpr std::string_view kDigits = "0123456789abcdef";
      std::string hex;
      for (const std::uint8_t byte : notes.subspan(payload, note.n_descsz)) {
        hex += {kDigits[byte >> 4], kDigits[byte & 15]};
      }
      return hex;
    }
    at = align_up(payload + note.n_descsz, alignment);
  }
  return {};
}

std::uint32_t word_at(std::span<const std::uint8_t> bytes, std::uint64_t index, std::uint32_t past_the_end) {
  std::uint32_t word = past_the_end;
  if (index < bytes.size() / 4) std::memcpy(&word, &bytes[index * 4], 4);
  return word;
}

// The table does not state its size: the last symbol ends the chain of the highest bucket.
std::uint64_t symbol_count_of_gnu_hash(std::span<const std::uint8_t> table) {
  const std::uint64_t bucket_count = std::min<std::uint64_t>(word_at(table, 0, 0), table.size() / 4);
  const std::uint64_t first_hashed = word_at(table, 1, 0);
  const std::uint64_t buckets = 4 + 2ULL * word_at(table, 2, 0);
  std::uint64_t last = 0;
  for (std::uint64_t i = 0; i < bucket_count; ++i)
    last = std::max<std::uint64_t>(last, word_at(table, buckets + i, 0));
  if (last < first_hashed) return first_hashed;
  while ((word_at(table, buckets + bucket_count + last - first_hashed, 1) & 1) == 0) ++last;
  return last + 1;
}

FileStamp stamp_in(const struct stat& status) {
  return {status.st_dev, status.st_ino, static_cast<std::uint64_t>(status.st_size),
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

}  // namespace

std::optional<FileStamp> FileStamp::of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return stamp_in(status);
}

std::optional<FileStamp> FileStamp::of(int fd) {
  struct stat status {};
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return stamp_in(status);
}

std::optional<ElfImage> ElfImage::open(const std::string& path) {
  const int fd = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0) return std::nullopt;
  auto image = from_descriptor(fd);
  close(fd);
  return image;
}

std::optional<ElfImage> ElfImage::from_descriptor(int fd) {
  const auto stamp = FileStamp::of(fd);
  if (!stamp) return std::nullopt;
  const std::size_t size = stamp->size;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (start == MAP_FAILED) return std::nullopt;
  std::shared_ptr<void> mapping(start, [size](void* bytes) { munmap(bytes, size); });
  auto image = from_memory({static_cast<const std::uint8_t*>(start), size});
  if (!image) return std::nullopt;
  image->mapping_ = std::move(mapping);
  image->stamp_ = *stamp;
  return image;
}

std::optional<ElfImage> ElfImage::from_bytes(std::vector<std::uint8_t> bytes) {
  const auto owned = std::make_shared<const std::vector<std::uint8_t>>(std::move(bytes));
  auto image = from_memory(*owned);
  if (image) image->mapping_ = owned;
  return image;
}

std::optional<ElfImage> ElfImage::from_memory(std::span<const std::uint8_t> bytes) {
  if (bytes.size() < sizeof(Elf64_Ehdr) || std::memcmp(bytes.data(), ELFMAG, SELFMAG) != 0 ||
      bytes[EI_CLASS] != ELFCLASS64 || bytes[EI_DATA] != ELFDATA2LSB) {
    return std::nullopt;
  }
  ElfImage image;
  image.bytes_ = bytes;
  const Elf64_Ehdr& header = image.header();
  if (header.e_phentsize == sizeof(Elf64_Phdr)) {
    image.program_headers_ = image.array_at<Elf64_Phdr>(header.e_phoff, header.e_phnum);
  }
  const auto first = image.array_at<Elf64_Shdr>(header.e_shoff, 1);
  if (header.e_shoff != 0 && header.e_shentsize == sizeof(Elf64_Shdr) && !first.empty()) {
    image.sections_ =
        image.array_at<Elf64_Shdr>(header.e_shoff, header.e_shnum ? header.e_shnum : first[0].sh_size);
  }
  return image;
}

std::string_view ElfImage::soname() const {
  const auto offset = dynamic_value(DT_SONAME);
  return offset ? string_at(dynamic_strings(), *offset) : std::string_view();
}

std::string_view ElfImage::interpreter() const {
  for (const Elf64_Phdr& segment : program_headers_) {
    if (segment.p_type != PT_INTERP) continue;
    return string_at(as_string_table(array_at<std::uint8_t>(segment.p_offset, segment.p_filesz)), 0);
  }
  return {};
}

std::string ElfImage::build_id() const {
  // Sections come first, since the program headers of a debug file describe another file.
  for (const Elf64_Shdr& section : sections_) {
    if (section.sh_type != SHT_NOTE) continue;
    if (auto id = build_id_in_notes(contents(section), section.sh_addralign); !id.empty()) return id;
  }
  for (const Elf64_Phdr& segment : program_headers_) {
    if (segment.p_type != PT_NOTE) continue;
    const auto notes = array_at<std::uint8_t>(segment.p_offset, segment.p_filesz);
    if (auto id = build_id_in_notes(notes, segment.p_align); !id.empty()) return id;
  }
  return {};
}

std::optional<Address> ElfImage::load_bias(Address mapping_start, std::uint64_t file_offset,
                                           bool executable) const {
  std::optional<Address> bias;
  for (const Elf64_Phdr& segment : program_headers_) {
    const Range in_file{page_down(segment.p_offset), segment.p_offset + segment.p_filesz};
    if (segment.p_type != PT_LOAD || !in_file.contains(file_offset)) continue;
    const Address candidate = mapping_start - (segment.p_vaddr - segment.p_offset + file_offset);
    if (((segment.p_flags & PF_X) != 0) == executable) return candidate;
    if (!bias) bias = candidate;
  }
  return bias;
}

Range ElfImage::load_range() const {
  Range range{~Address{0}, 0};
  for (const Elf64_Phdr& segment : program_headers_) {
    if (segment.p_type != PT_LOAD) continue;
    range.start = std::min(range.start, page_down(segment.p_vaddr));
    range.end = std::max(range.end, page_up(segment.p_vaddr + segment.p_memsz));
  }
  return range.empty() ? Range{} : range;
}

const Elf64_Shdr* ElfImage::find_section(std::string_view name) const {
  for (const Elf64_Shdr& section : sections_) {
    if (section_name(section) == name) return &section;
  }
  return nullptr;
}

std::string_view ElfImage::section_name(const Elf64_Shdr& section) const {
  const std::uint64_t names = header().e_shstrndx == SHN_XINDEX ? sections_[0].sh_link : header().e_shstrndx;
  if (names >= sections_.size()) return {};
  return string_at(as_string_table(contents(sections_[names])), section.sh_name);
}

std::span<const std::uint8_t> ElfImage::contents(const Elf64_Shdr& section) const {
  if (section.sh_type == SHT_NOBITS) return {};
  return array_at<std::uint8_t>(section.sh_offset, section.sh_size);
}

std::span<const std::uint8_t> ElfImage::contents_at(Address address) const {
  for (const Elf64_Phdr& segment : program_headers_) {
    if (segment.p_type != PT_LOAD || address < segment.p_vaddr) continue;
    const auto bytes = array_at<std::uint8_t>(segment.p_offset, segment.p_filesz);
    if (address - segment.p_vaddr < bytes.size()) return bytes.subspan(address - segment.p_vaddr);
  }
  return {};
}

ElfImage::SymbolTable ElfImage::static_symbols() const { return symbols_in_section(SHT_SYMTAB); }

ElfImage::SymbolTable ElfImage::dynamic_symbols() const {
  if (!sections_.empty()) return symbols_in_section(SHT_DYNSYM);
  const auto address = dynamic_value(DT_SYMTAB);
  const auto table = address ? contents_at(*address) : std::span<const std::uint8_t>();
  if (table.empty()) return {};
  std::uint64_t count = 0;
  if (const auto hash = dynamic_value(DT_HASH)) {
    count = word_at(contents_at(*hash), 1, 0);
  } else if (const auto gnu_hash = dynamic_value(DT_GNU_HASH)) {
    count = symbol_count_of_gnu_hash(contents_at(*gnu_hash));
  }
  return {array_at<Elf64_Sym>(table.data() - bytes_.data(), count), dynamic_strings()};
}

std::optional<ElfSymbol> ElfImage::defined_symbol(const SymbolTable& table, const Elf64_Sym& entry) {
  if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS || entry.st_shndx == SHN_COMMON)
    return std::nullopt;
  ElfSymbol symbol{.name = table.name_of(entry), .value = entry.st_value, .size = entry.st_size};
  if (symbol.name.empty()) return std::nullopt;
  switch (ELF64_ST_TYPE(entry.st_info)) {
    case STT_FUNC: symbol.kind = SymbolKind::kFunction; break;
    case STT_GNU_IFUNC: symbol.kind = SymbolKind::kIndirectFunction; break;
    case STT_OBJECT: symbol.kind = SymbolKind::kObject; break;
    case STT_NOTYPE: break;
    default: return std::nullopt;  // files, sections and thread-local offsets
  }
  const int binding = ELF64_ST_BIND(entry.st_info);
  if (binding != STB_LOCAL)
    symbol.binding = binding == STB_WEAK ? SymbolBinding::kWeak : SymbolBinding::kGlobal;
  return symbol;
}

ElfImage::SymbolTable ElfImage::symbols_in_section(std::uint32_t type) const {
  for (const Elf64_Shdr& section : sections_) {
    if (section.sh_type != type || section.sh_link >= sections_.size()) continue;
    return {array_at<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym)),
            as_string_table(contents(sections_[section.sh_link]))};
  }
  return {};
}

std::optional<std::uint64_t> ElfImage::dynamic_value(std::int64_t tag) const {
  for (const Elf64_Phdr& segment : program_headers_) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const Elf64_Dyn& entry :
         array_at<Elf64_Dyn>(segment.p_offset, segment.p_filesz / sizeof(Elf64_Dyn))) {
      if (entry.d_tag == tag) return entry.d_un.d_val;
      if (entry.d_tag == DT_NULL) break;
    }
  }
  return std::nullopt;
}

std::string_view ElfImage::dynamic_strings() const {
  const auto address = dynamic_value(DT_STRTAB);
  if (!address) return {};
  const auto bytes = contents_at(*address);
  return as_string_table(
      bytes.first(std::min<std::uint64_t>(bytes.size(), dynamic_value(DT_STRSZ).value_or(0))));
}

}  // namespace mylna::debuginfo
