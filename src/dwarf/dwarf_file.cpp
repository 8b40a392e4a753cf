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
  const int fd = open(file.path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return;
  elf_ = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, nullptr);
  if (elf_ != nullptr) {
    unpack_zstd_sections();
    dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
    elf_cntl(elf_, ELF_C_FDDONE);
  }
  close(fd);
}

DwarfFile::~DwarfFile() {
  dwarf_end(dwarf_);
  elf_end(elf_);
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
