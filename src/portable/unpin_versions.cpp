// usage: unpin-versions LIBRARY COPY SYMBOL...
// Copies a shared library of the build machine's so that it takes those symbols in any version, and no longer
// asks for a version that only they had. Its code stays as it is.

#include <elf.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace {

class Library {
 public:
  explicit Library(std::string& bytes) : bytes_(bytes) {
    const auto& header = at<Elf64_Ehdr>(0);
    sections_ = {&at<Elf64_Shdr>(header.e_shoff), header.e_shnum};
  }

  // Returns the versions that other symbols still have.
  std::set<Elf64_Half> unpin(const std::set<std::string_view>& names) {
    const Elf64_Shdr* symbols = section(SHT_DYNSYM);
    const Elf64_Shdr* versions = section(SHT_GNU_versym);
    std::set<Elf64_Half> used;
    if (symbols == nullptr || versions == nullptr) return used;
    for (std::size_t index = 0; index < symbols->sh_size / sizeof(Elf64_Sym); ++index) {
      const auto& symbol = at<Elf64_Sym>(symbols->sh_offset + index * sizeof(Elf64_Sym));
      auto& version = at<Elf64_Half>(versions->sh_offset + index * sizeof(Elf64_Half));
      const char* name = &at<char>(sections_[symbols->sh_link].sh_offset + symbol.st_name);
      if (symbol.st_shndx == SHN_UNDEF && names.contains(name)) version = VER_NDX_GLOBAL;
      used.insert(version);
    }
    return used;
  }

  // An unused entry repeats a used one, so that the lists keep their shape.
  void drop_needs_except(const std::set<Elf64_Half>& used) {
    const Elf64_Shdr* needs = section(SHT_GNU_verneed);
    if (needs == nullptr) return;
    std::size_t offset = needs->sh_offset;
    for (std::size_t file = 0; file < needs->sh_info; ++file, offset += at<Elf64_Verneed>(offset).vn_next) {
      const std::vector<Elf64_Vernaux*> versions = versions_needed_at(offset);
      const auto is_used = [&](const Elf64_Vernaux* version) { return used.contains(version->vna_other); };
      const auto kept = std::find_if(versions.begin(), versions.end(), is_used);
      for (Elf64_Vernaux* version : versions) {
        // GLIBC_ABI_DT_RELR and its kin have no symbols, and state a real need.
        const std::string_view name = &at<char>(sections_[needs->sh_link].sh_offset + version->vna_name);
        if (kept == versions.end() || is_used(version) || !name.starts_with("GLIBC_2.")) continue;
        version->vna_name = (*kept)->vna_name;
        version->vna_hash = (*kept)->vna_hash;
      }
    }
  }

 private:
  template <class Record>
  Record& at(std::size_t offset) {
    return reinterpret_cast<Record&>(bytes_.at(offset));
  }

  const Elf64_Shdr* section(Elf64_Word type) const {
    const auto found = std::find_if(sections_.begin(), sections_.end(),
                                    [type](const Elf64_Shdr& each) { return each.sh_type == type; });
    return found != sections_.end() ? &*found : nullptr;
  }

  std::vector<Elf64_Vernaux*> versions_needed_at(std::size_t offset) {
    std::vector<Elf64_Vernaux*> versions(at<Elf64_Verneed>(offset).vn_cnt);
    offset += at<Elf64_Verneed>(offset).vn_aux;
    for (Elf64_Vernaux*& version : versions) {
      version = &at<Elf64_Vernaux>(offset);
      offset += version->vna_next;
    }
    return versions;
  }

  std::string& bytes_;
  std::span<const Elf64_Shdr> sections_;
};

int fail(const char* problem, const char* detail) {
  std::fprintf(stderr, "unpin-versions: %s %s\n", problem, detail);
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return fail("expects", "LIBRARY COPY SYMBOL...");
  std::ifstream input(argv[1], std::ios::binary);
  std::string bytes(std::istreambuf_iterator<char>(input), {});
  if (!bytes.starts_with(ELFMAG)) return fail("cannot read an ELF file from", argv[1]);
  Library library(bytes);
  library.drop_needs_except(library.unpin({argv + 3, argv + argc}));
  std::ofstream output(argv[2], std::ios::binary);
  return output << bytes << std::flush ? 0 : fail("cannot write", argv[2]);
}
