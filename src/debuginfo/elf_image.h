#pragma once

#include <elf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace mylna::debuginfo {

enum class SymbolKind : std::uint8_t { kFunction, kIndirectFunction, kObject, kOther };
enum class SymbolBinding : std::uint8_t { kGlobal, kWeak, kLocal };

struct ElfSymbol {
  std::string_view name;  // as in the file: .symtab may append @VERSION or @@VERSION, .dynsym never does
  Address value = 0;      // add the load bias
  std::uint64_t size = 0;
  SymbolKind kind = SymbolKind::kOther;
  SymbolBinding binding = SymbolBinding::kLocal;

  std::string_view unversioned_name() const { return name.substr(0, name.find('@')); }
};

// Which file it is, and when it was last written.
struct FileStamp {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;

  static std::optional<FileStamp> of(const std::string& path);
  static std::optional<FileStamp> of(int fd);  // nothing unless it is a regular file
  auto operator<=>(const FileStamp&) const = default;
};

// A read-only view of an x86-64 ELF file. It holds no descriptor and checks every offset, so a
// damaged part reads as absent. Copies share the mapping; views are valid while any copy lives.
class ElfImage {
 public:
  // All give nothing unless the bytes begin with a 64-bit little-endian ELF header.
  static std::optional<ElfImage> open(const std::string& path);
  static std::optional<ElfImage> from_descriptor(int fd);                           // leaves `fd` open
  static std::optional<ElfImage> from_memory(std::span<const std::uint8_t> bytes);  // borrowed, 8-aligned
  static std::optional<ElfImage> from_bytes(std::vector<std::uint8_t> bytes);

  const FileStamp& stamp() const { return stamp_; }  // zeros unless a file is mapped
  std::span<const std::uint8_t> bytes() const { return bytes_; }
  const Elf64_Ehdr& header() const { return *reinterpret_cast<const Elf64_Ehdr*>(bytes_.data()); }
  std::span<const Elf64_Phdr> program_headers() const { return program_headers_; }
  std::span<const Elf64_Shdr> sections() const { return sections_; }

  std::string_view soname() const;       // empty if there is none
  std::string_view interpreter() const;  // empty for a static program and most libraries
  std::string build_id() const;          // lower-case hex, empty if there is none

  // The bias of a load in which `file_offset` was mapped at `mapping_start`. Two segments can
  // share a page of the file; `executable` says which of them the mapping is.
  std::optional<Address> load_bias(Address mapping_start, std::uint64_t file_offset,
                                   bool executable = true) const;
  // The pages of all loadable segments, before the bias is added.
  Range load_range() const;

  const Elf64_Shdr* find_section(std::string_view name) const;
  std::string_view section_name(const Elf64_Shdr& section) const;
  std::span<const std::uint8_t> contents(const Elf64_Shdr& section) const;
  // The file's bytes from the unbiased `address` to the end of its segment.
  std::span<const std::uint8_t> contents_at(Address address) const;

  // `count` objects at `offset`, or none if they are misaligned or not all inside the file.
  template <class T>
  std::span<const T> array_at(std::uint64_t offset, std::uint64_t count) const {
    if (offset > bytes_.size() || offset % alignof(T) != 0 || count > (bytes_.size() - offset) / sizeof(T))
      return {};
    return {reinterpret_cast<const T*>(bytes_.data() + offset), count};
  }

  struct SymbolTable {
    std::span<const Elf64_Sym> entries;
    std::string_view strings;  // empty or ending in a NUL

    std::string_view name_of(const Elf64_Sym& entry) const {
      return entry.st_name < strings.size() ? std::string_view(strings.data() + entry.st_name)
                                            : std::string_view();
    }
  };
  SymbolTable dynamic_symbols() const;  // .dynsym; found through PT_DYNAMIC if the sections were stripped
  SymbolTable static_symbols() const;   // .symtab

  // Calls `visit(const ElfSymbol&)` for each named symbol that has an address in this file: those of
  // .dynsym, then those of .symtab. A symbol that is in both is visited twice.
  template <class Visitor>
  void for_each_symbol(Visitor&& visit) const {
    for (const SymbolTable& table : {dynamic_symbols(), static_symbols()}) {
      for (const Elf64_Sym& entry : table.entries) {
        if (const auto symbol = defined_symbol(table, entry)) visit(*symbol);
      }
    }
  }
  static std::optional<ElfSymbol> defined_symbol(const SymbolTable& table, const Elf64_Sym& entry);

 private:
  ElfImage() = default;
  SymbolTable symbols_in_section(std::uint32_t type) const;
  std::optional<std::uint64_t> dynamic_value(std::int64_t tag) const;
  std::string_view dynamic_strings() const;

  std::shared_ptr<const void> mapping_;
  FileStamp stamp_;
  std::span<const std::uint8_t> bytes_;
  std::span<const Elf64_Phdr> program_headers_;
  std::span<const Elf64_Shdr> sections_;
};

}  // namespace mylna::debuginfo
