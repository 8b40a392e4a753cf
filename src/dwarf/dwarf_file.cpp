#include "dwarf/dwarf_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>
#include <zstd.h>

#include <cstring>

namespace mylna::dwarf {

DwarfFile::DwarfFile(const ElfFile& file) {
  elf_version(EV_CURRENT);
  // From the descriptor libdw learns the folder in which to look for .dwo files.
  const int fd = open(file.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (debuginfo::FileStamp::of(fd) == file.image.stamp()) {
    elf_ = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, nullptr);
  } else {
    contents_.assign(file.image.bytes().begin(), file.image.bytes().end());
    elf_ = elf_memory(contents_.data(), contents_.size());
  }
  if (elf_ != nullptr) {
    unpack_zstd_sections();
    dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
    elf_cntl(elf_, ELF_C_FDDONE);
  }
  if (fd >= 0) close(fd);
}

// Each section is made with one byte, and then pointed at its real ones.
DwarfFile::DwarfFile(const std::vector<Section>& sections) {
  std::string names(1, '\0');
  std::vector<Elf64_Shdr> headers(1);
  for (const Section& section : sections) {
    headers.push_back(
        {.sh_name = static_cast<Elf64_Word>(names.size()), .sh_type = SHT_PROGBITS, .sh_size = 1});
    names.append(section.name) += '\0';
  }
  const std::size_t names_offset = sizeof(Elf64_Ehdr) + (headers.size() + 1) * sizeof(Elf64_Shdr);
  headers.push_back({.sh_type = SHT_STRTAB, .sh_offset = names_offset, .sh_size = names.size()});
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_REL,
      .e_machine = EM_X86_64,
      .e_version = EV_CURRENT,
      .e_shoff = sizeof(Elf64_Ehdr),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<Elf64_Half>(headers.size()),
      .e_shstrndx = static_cast<Elf64_Half>(headers.size() - 1)};
  contents_.resize(names_offset + names.size());
  std::memcpy(contents_.data(), &header, sizeof header);
  std::memcpy(&contents_[sizeof header], headers.data(), headers.size() * sizeof(Elf64_Shdr));
  names.copy(&contents_[names_offset], names.size());

  elf_ = elf_memory(contents_.data(), contents_.size());
  for (std::size_t index = 0; index < sections.size(); ++index) {
    Elf_Data* data = elf_getdata(elf_getscn(elf_, index + 1), nullptr);
    if (data == nullptr) return;
    data->d_buf = const_cast<std::uint8_t*>(sections[index].bytes.data());
    data->d_size = sections[index].bytes.size();
  }
  dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
}

DwarfFile::~DwarfFile() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

std::span<std::uint8_t> DwarfFile::section(std::string_view name) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0) return {};
  const std::string gnu_packed_name = ".z" + std::string(name.substr(1));
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf_, each)) != nullptr;) {
    const Elf64_Shdr* header = elf64_getshdr(each);
    const char* its_name = header != nullptr ? elf_strptr(elf_, names, header->sh_name) : nullptr;
    if (its_name == nullptr || (its_name != name && its_name != gnu_packed_name)) continue;
    if ((header->sh_flags & SHF_COMPRESSED) != 0 && elf_compress(each, 0, 0) < 0) return {};
    const Elf_Data* data = elf_getdata(each, nullptr);
    if (data != nullptr && data->d_buf != nullptr)
      return {static_cast<std::uint8_t*>(data->d_buf), data->d_size};
  }
  return {};
}

// elfutils unpacks zlib itself, but zstd only from version 0.189.
void DwarfFile::unpack_zstd_sections() {
  constexpr std::uint32_t kCompressedByZstd = 2;
  constexpr std::uint64_t kMaxRatio = 1000;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
    Elf64_Shdr* header = elf64_getshdr(section);
    if (header == nullptr || (header->sh_flags & SHF_COMPRESSED) == 0) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    Elf64_Chdr packing;
    if (data == nullptr || data->d_buf == nullptr || data->d_size < sizeof packing) continue;
    std::memcpy(&packing, data->d_buf, sizeof packing);
    if (packing.ch_type != kCompressedByZstd || packing.ch_size / kMaxRatio > data->d_size) continue;
    std::vector<std::uint8_t>& bytes = unpacked_.emplace_back(packing.ch_size);
    const char* packed = static_cast<const char*>(data->d_buf) + sizeof packing;
    if (ZSTD_decompress(bytes.data(), bytes.size(), packed, data->d_size - sizeof packing) != bytes.size())
      continue;
    header->sh_flags &= ~SHF_COMPRESSED;
    data->d_buf = bytes.data();
    data->d_size = bytes.size();
    data->d_type = ELF_T_BYTE;
  }
}

}  // namespace mylna::dwarf
