#include <algorithm>
#include <numeric>
#include <random>

#include "debuginfo/names.h"
#include "debuginfo/plt.h"
#include "debuginfo/range_map.h"
#include "debuginfo/symbol_index.h"
#include "dwarf/dropped_lines.h"
#include "dwarf/dwarf_symbolizer.h"
#include "fixture.h"

namespace mylna::debuginfo {
namespace {

using dwarf::DwarfSymbolizer;

int line_of(const std::string& mark) {
  const std::string text = contents_of(kSource);
  return 1 + static_cast<int>(std::count(text.data(), text.data() + text.find(mark), '\n'));
}

struct Layout {
  const char* name;
  const char* compiler;
  std::string afterwards = "true";
};

const std::string kSplitOff = "objcopy --only-keep-debug a.out a.debug && strip a.out && ";
const std::string kLink = kSplitOff + "objcopy --add-gnu-debuglink=a.debug a.out && ";

class LayoutTest : public ProgramTest, public testing::WithParamInterface<Layout> {};

TEST_P(LayoutTest, GivesInlinedFramesWithTheirLines) {
  build(GetParam().compiler);
  const Address start = kBias + value_of(module().path, "_ZN4shop8checkoutEi");
  ASSERT_TRUE(run(GetParam().afterwards));
  DwarfSymbolizer symbolizer({.debug_root = folder_ + "/root", .extra_debuginfo_path = folder_ + "/extra"});
  const auto frames = symbolizer.resolve(module(), probe_);
  ASSERT_EQ(frames.size(), 3);
  EXPECT_EQ(frames[0].function, "shop::Cart::add(int)");
  EXPECT_EQ(frames[0].linkage_name, "_ZN4shop4Cart3addEi");
  EXPECT_EQ(frames[0].plain_name, "add");
  EXPECT_THAT(frames[1].function, testing::StartsWith("shop::(anonymous namespace)::fill"));
  EXPECT_EQ(frames[2].function, "shop::checkout(int)");
  const std::array marks{"@add", "@fill", "@checkout"};
  for (std::size_t i = 0; i < frames.size(); ++i) {
    EXPECT_EQ(frames[i].line, line_of(marks[i]));
    EXPECT_EQ(frames[i].path(), kSource);
    EXPECT_EQ(frames[i].inlined, i < 2);
    EXPECT_EQ(frames[i].function_start, start);
  }
  EXPECT_FALSE(symbolizer.data_symbol(module(), probe_));
}

INSTANTIATE_TEST_SUITE_P(
    DebugInformation, LayoutTest,
    testing::Values(
        Layout{"Gcc4", "g++ -gdwarf-4"}, Layout{"Gcc5", "g++ -gdwarf-5"},
        Layout{"Clang4", "clang++ -gdwarf-4"}, Layout{"Clang5", "clang++ -gdwarf-5"},
        Layout{"GccSplit4", "g++ -gdwarf-4 -gsplit-dwarf"}, Layout{"GccSplit5", "g++ -gsplit-dwarf"},
        Layout{"ClangSplit", "clang++ -gsplit-dwarf"}, Layout{"Zlib", "g++ -gz=zlib"},
        Layout{"GccPackage4", "g++ -gdwarf-4 -gsplit-dwarf", "dwp -e a.out -o a.out.dwp && rm *.dwo"},
        Layout{"ClangPackage5", "clang++ -gsplit-dwarf", "llvm-dwp *.dwo -o a.out.dwp && rm *.dwo"},
        Layout{"Supplement5", "g++", "cp a.out b.out && dwz -5 -m shared a.out b.out"},
        Layout{"ZlibGnu", "g++ -gz=zlib-gnu"}, Layout{"Zstd", "g++ -Wl,--compress-debug-sections=zstd"},
        Layout{"DebugLink", "g++ -Wl,--build-id=none", kLink + "mkdir .debug && mv a.debug .debug"},
        Layout{"BuildId", "g++ -Wl,--build-id=0xabcdef12",
               kSplitOff + "mkdir -p root/.build-id/ab && mv a.debug root/.build-id/ab/cdef12.debug"},
        Layout{"ExtraPath", "g++", kLink + "mkdir -p \"extra$PWD\" && mv a.debug \"extra$PWD\""},
        Layout{
            "Dwz", "g++",
            "cp a.out b.out && dwz -m alt -M /usr/lib/debug/alt a.out b.out && mkdir root && mv alt root"}),
    [](const auto& layout) { return layout.param.name; });

// Two units, so that the second has bases in the program and offsets in the package.
TEST_F(ProgramTest, APackageGivesWhatItsDwoFilesGive) {
  std::ofstream(folder_ + "/sort.cpp")
      << "#include <algorithm>\nvoid NAME(int* a, int n) { std::sort(a, a + n); }\n";
  std::ofstream(folder_ + "/scan.cpp") << "static int step(int* a, int i) { if (__builtin_expect(a[i] < 0, "
                                          "0)) return a[a[i] * a[i]] / i; return a[i]; }\n"
                                          "int scan(int* a, int n) { int s = 0; for (int i = 0; i < n; ++i) "
                                          "s += step(a, i) * step(a, s); return s; }\n";
  for (const std::string tools :
       {"C='g++ -gdwarf-4' P=dwp", "C='clang++ -gdwarf-4' P=llvm-dwp", "C='clang++ -gdwarf-5' P=llvm-dwp"}) {
    ASSERT_TRUE(
        run(tools +
            "; rm -f *.dwp; $C -O2 -gsplit-dwarf -DNAME=f -c sort.cpp scan.cpp \"$S\" && $C -no-pie *.o"));
    const auto image = ElfImage::open(module().path);
    const Elf64_Shdr* text = image->find_section(".text");
    std::vector<Address> pcs(text->sh_size);
    std::iota(pcs.begin(), pcs.end(), kBias + text->sh_addr);
    const auto expected = DwarfSymbolizer().resolve_all(module(), pcs);
    ASSERT_TRUE(
        std::any_of(expected.begin(), expected.end(), [](const auto& frames) { return frames.size() > 3; }));
    ASSERT_TRUE(run(tools + "; $P *.dwo -o a.out.dwp && rm *.dwo"));
    EXPECT_TRUE(DwarfSymbolizer().resolve_all(module(), pcs) == expected) << tools;
  }
}

TEST_F(ProgramTest, ReadsTheSymbolsOfGnuDebugdata) {
  build("g++");
  ASSERT_TRUE(
      run("objcopy --only-keep-debug a.out full && objcopy -S -K _ZN4shop8checkoutEi full mini && xz mini && "
          "strip a.out && objcopy --add-section .gnu_debugdata=mini.xz a.out"));
  EXPECT_EQ(DwarfSymbolizer().resolve(module(), probe_).front().function, "shop::checkout(int)");
}

TEST(DroppedLines, DamagedProgramsAreReadWithinTheirBounds) {
  std::mt19937 random(5);
  for (int round = 0; round < 5000; ++round) {
    std::vector<std::uint8_t> bytes(64);
    for (std::uint8_t& byte : bytes)
      byte = std::array<std::uint8_t, 6>{0, 0, 2, 9, 1, static_cast<std::uint8_t>(random())}.at(random() % 6);
    const std::array<std::uint8_t, 10> header{
        static_cast<std::uint8_t>(random() % 64), 0, 0, 0, 4, 0, 6, 0, 0, 0};
    std::copy(header.begin(), header.end(), bytes.begin());
    const std::vector<std::uint8_t> before = bytes;
    dwarf::move_dropped_lines(std::span(bytes).first(48), 0, ~Address{0});
    ASSERT_TRUE(std::equal(bytes.begin() + 48, bytes.end(), before.begin() + 48));
  }
}

TEST_F(ProgramTest, IgnoresADebugFileFromAnotherBuild) {
  build("g++");
  ASSERT_TRUE(run(kLink + "g++ -g -O0 -no-pie \"$S\" -o a.debug"));
  EXPECT_EQ(DwarfSymbolizer().resolve(module(), probe_), (std::vector<Frame>{{probe_, module().path}}));
}

TEST_F(ProgramTest, NamesDataAndCanLeaveOutInlinedFrames) {
  build("g++");
  DwarfSymbolizer symbolizer({.inlined_frames = false});
  const auto frames = symbolizer.resolve(module(), probe_);
  ASSERT_EQ(frames.size(), 1);
  EXPECT_EQ(frames[0].function, "shop::checkout(int)");
  EXPECT_EQ(frames[0].line, line_of("@add"));
  const auto symbol = symbolizer.data_symbol(module(), kBias + value_of(module().path, "table") + 12);
  ASSERT_TRUE(symbol);
  EXPECT_EQ(symbol->name, "table");
  EXPECT_EQ(symbol->offset, 12);
}

TEST_F(ProgramTest, NamesPltStubsOnRequest) {
  for (const std::string flags : {"", "-Wl,-z,ibtplt", "-fuse-ld=gold"}) {
    ASSERT_TRUE(run("echo 'int puts(char*); int main() { puts(0); }' | gcc -w -xc - " + flags));
    const auto image = ElfImage::open(module().path);
    const auto stubs = find_plt_stubs(*image);
    const auto stub =
        std::find_if(stubs.begin(), stubs.end(), [](const auto& s) { return s.target == "puts"; });
    ASSERT_NE(stub, stubs.end()) << flags;
    const Address pc = kBias + stub->range.start;
    EXPECT_EQ(DwarfSymbolizer({.name_plt_stubs = true}).resolve(module(), pc)[0].function, "puts@plt");
    EXPECT_EQ(DwarfSymbolizer().resolve(module(), pc)[0].function, "");
  }
}

TEST(Symbols, PreferThePublicAliasAndNeedNoDebugPackage) {
  DwarfSymbolizer symbolizer({.debug_root = "/nonexistent"});
  for (const char* name : {"malloc", "free", "write"}) {
    const Frame frame =
        symbolizer.resolve(loaded_libc(), loaded_libc().bias + value_of(loaded_libc().path, name))[0];
    EXPECT_EQ(frame.function, name);
    EXPECT_EQ(frame.line, 0);
  }
}

TEST(ElfImage, ReadsLibcWithAndWithoutSections) {
  std::string bytes = contents_of(loaded_libc().path);
  const auto whole = ElfImage::open(loaded_libc().path);
  reinterpret_cast<Elf64_Ehdr*>(bytes.data())->e_shoff = 0;
  const auto bare =
      ElfImage::from_memory({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
  EXPECT_EQ(bare->soname(), "libc.so.6");
  EXPECT_THAT(whole->build_id(), testing::MatchesRegex("[0-9a-f]{40}"));
  EXPECT_EQ(bare->build_id(), whole->build_id());
  EXPECT_EQ(bare->dynamic_symbols().entries.size(), whole->dynamic_symbols().entries.size());
  for (const Elf64_Phdr& segment : whole->program_headers()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    EXPECT_EQ(whole->load_bias(kBias + page_down(segment.p_vaddr), page_down(segment.p_offset)), kBias);
  }
  EXPECT_FALSE(ElfImage::open(kSource));
  EXPECT_FALSE(ElfImage::open("/"));
}

TEST_F(ProgramTest, DamagedElfFilesGiveNamesFromInsideTheFile) {
  build("g++");
  const std::string clean = contents_of(module().path);
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::uint8_t> bytes(clean.begin(), clean.end() - (round % 10 == 0 ? random() % 9000 : 0));
    for (int i = 0; i < 30; ++i) {
      const std::size_t near_an_end = 16 + random() % 2500;  // where the tables are
      bytes[i % 2 ? near_an_end : bytes.size() - near_an_end] = random();
    }
    const auto image = ElfImage::from_memory(bytes);
    const Range file = Range::sized(address_of(bytes.data()), bytes.size());
    const auto inside = [&](std::string_view name) {
      return name.empty() || file.contains(Range::sized(address_of(name.data()), name.size()));
    };
    image->for_each_symbol([&](const ElfSymbol& symbol) { ASSERT_TRUE(inside(symbol.name)); });
    ASSERT_TRUE(inside(image->soname()) && inside(image->interpreter()));
    ASSERT_LE(image->build_id().size(), 2 * bytes.size());
    Frame frame{.pc = probe_};
    const bool named = SymbolIndex({*image}, true).name_function(module(), frame);
    ASSERT_EQ(named, !frame.linkage_name.empty());
  }
}

TEST(RangeMap, AgreesWithASearchFromTheEnd) {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    std::vector<Range> ranges(random() % 12);
    for (Range& range : ranges) range = {random() % 30, random() % 30};
    const RangeMap map(ranges);
    for (Address address = 0; address < 31; ++address) {
      std::optional<std::size_t> expected;
      for (std::size_t i = 0; i < ranges.size(); ++i) expected = ranges[i].contains(address) ? i : expected;
      ASSERT_EQ(map.find(address), expected);
    }
  }
}

TEST(Names, Demangle) {
  EXPECT_EQ(demangle("_Znwm@@GLIBCXX_3.4"), "operator new(unsigned long)@@GLIBCXX_3.4");
  EXPECT_EQ(demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
  EXPECT_EQ(demangle("_RNvNtCs1234_7mycrate3foo3bar"), "mycrate::foo::bar");
  EXPECT_EQ(demangle("_Zbroken"), "_Zbroken");
  EXPECT_EQ(demangle("a__b"), "a__b");
  EXPECT_EQ(demangle_ada("kmers__tables__insert__2"), "kmers.tables.insert");
  EXPECT_EQ(demangle_ada("kmers__counterTB.83.constprop.0"), "kmers.counter");
  EXPECT_EQ(demangle_ada("NotAda"), "NotAda");
}

TEST(Names, Shorten) {
  EXPECT_EQ(shorten_name("void std::vector<int, std::allocator<int> >::resize<long>(long)"),
            "std::vector<...>::resize<...>(...)");
  EXPECT_EQ(shorten_name("operator new(unsigned long)"), "operator new(...)");
  EXPECT_EQ(shorten_name("bool operator< <a<b> >(a<b>)"), "operator< <...>(...)");
  EXPECT_EQ(shorten_name("(anonymous namespace)::f() const"), "(anonymous namespace)::f() const");
  EXPECT_EQ(shorten_name("main::{lambda(int)#1}::operator()(int)"), "main::{lambda(...)#1}::operator()(...)");
  EXPECT_EQ(shorten_name("<alloc::Vec<T> as core::Drop>::drop"), "<alloc::Vec<...> as core::Drop>::drop");
  EXPECT_EQ(shorten_name("main.(*Tree).Insert"), "main.(*Tree).Insert");
  EXPECT_EQ(shorten_name("broken<int"), "broken<int");
}

}  // namespace
}  // namespace mylna::debuginfo
