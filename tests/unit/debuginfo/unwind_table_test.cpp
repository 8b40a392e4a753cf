#include "debuginfo/unwind_table.h"

#include <random>

#include "fixture.h"

namespace mylna::debuginfo {
namespace {

using UnwindTableTest = ProgramTest;

std::vector<Range> functions_in(const ElfImage& image) {
  const UnwindTable table(image);
  std::vector<Range> functions;
  for (const UnwindTable::Entry& entry : table.entries()) functions.push_back(table.function_of(entry));
  return functions;
}

std::vector<std::uint8_t> bytes_without_index(const ElfImage& image) {
  std::vector<std::uint8_t> bytes(image.bytes().begin(), image.bytes().end());
  for (const Elf64_Phdr& segment : image.program_headers()) {
    if (segment.p_type == PT_GNU_EH_FRAME)
      std::memset(&bytes[address_of(&segment) - address_of(image.bytes().data())], 0, sizeof segment);
  }
  return bytes;
}

TEST(UnwindTable, AgreesWithSymbolsWithAndWithoutItsIndex) {
  const ElfImage libc = *ElfImage::open(loaded_libc().path);
  const UnwindTable table(libc);
  unsigned compared = 0;
  libc.for_each_symbol([&](const ElfSymbol& symbol) {
    if (symbol.name != "malloc" && symbol.name != "fclose" && symbol.name != "getenv") return;
    EXPECT_EQ(table.function_at(symbol.value + 1), Range::sized(symbol.value, symbol.size)) << symbol.name;
    ++compared;
  });
  EXPECT_GE(compared, 3U);
  EXPECT_FALSE(table.function_at(0));
  EXPECT_FALSE(table.function_at(libc.load_range().end));
  EXPECT_TRUE(functions_in(libc) == functions_in(*ElfImage::from_bytes(bytes_without_index(libc))));
}

// Without the assembler's directives, gcc stores bounds as absolute numbers of four or eight bytes.
TEST_F(UnwindTableTest, ReadsOtherEncodings) {
  for (const std::string model : {"small", "large"}) {
    ASSERT_TRUE(
        run("echo 'int main() {}' | gcc -xc - -fno-dwarf2-cfi-asm -fno-pie -no-pie "
            "-Wl,--no-eh-frame-hdr -mcmodel=" +
            model));
    const Address start = value_of(module().path, "main");
    const auto function = UnwindTable(*ElfImage::open(module().path)).function_at(start + 1);
    ASSERT_TRUE(function) << model;
    EXPECT_EQ(function->start, start);
  }
}

TEST_F(UnwindTableTest, DamagedEntriesReadAsAbsent) {
  ASSERT_TRUE(run("echo 'int main() {}' | gcc -xc -"));
  const ElfImage image = *ElfImage::open(module().path);
  std::mt19937 random(1);
  for (unsigned round = 0; round < 2000; ++round) {
    auto bytes =
        round % 2 == 0 ? bytes_without_index(image) : std::vector(image.bytes().begin(), image.bytes().end());
    for (const char* name : {".eh_frame", ".eh_frame", ".eh_frame_hdr"}) {
      const Elf64_Shdr& section = *image.find_section(name);
      bytes[section.sh_offset + random() % section.sh_size] = random();
    }
    const UnwindTable table(*ElfImage::from_bytes(std::move(bytes)));
    ASSERT_TRUE(std::ranges::is_sorted(table.entries(), {}, &UnwindTable::Entry::start));
    for (const UnwindTable::Entry& entry : table.entries()) {
      const Range function = table.function_of(entry);
      ASSERT_TRUE(function == Range{} || (function.start == entry.start && function.end >= function.start));
    }
  }
}

}  // namespace
}  // namespace mylna::debuginfo
