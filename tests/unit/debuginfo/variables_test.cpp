#include <random>

#include "debuginfo/remote_symbolizer.h"
#include "fixture.h"

namespace mylna::debuginfo {
namespace {

class VariablesTest : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    ASSERT_TRUE(run(GetParam() + " -no-pie -w '" MYLNA_TEST_DIR "/programs/variables.cpp'"));
    main_ = address("main");
  }
  Address address(std::string_view name) const { return value_of(module().path, name) + kBias; }

  broker::Broker broker_{{kHelper}};
  RemoteSymbolizer symbolizer_{{}, broker_, std::chrono::seconds(5)};
  Address main_ = 0;
};

TEST_P(VariablesTest, NamesLocalsGlobalsAndTheirMembers) {
  const bool is_unoptimised = GetParam().find("-O0") != std::string::npos;
  const auto function = symbolizer_.variables_of(module(), main_);
  ASSERT_TRUE(function);
  EXPECT_EQ(function->traits.entry, main_);
  EXPECT_EQ(function->traits.is_unoptimised, is_unoptimised);
  const auto index_of = [&](std::string_view name) -> std::size_t {
    return std::ranges::find(function->variables, name, &Variable::name) - function->variables.begin();
  };
  const Variable& words = function->variables.at(index_of("words"));
  EXPECT_EQ(words.declaration, "const char *words[3]");
  EXPECT_EQ(words.file, "variables.cpp");
  EXPECT_EQ(words.line, 20);
  EXPECT_EQ(words.layout.size, 24U);
  EXPECT_TRUE(words.is_in_scope(main_));
  EXPECT_FALSE(function->variables.at(index_of("inner")).is_in_scope(main_));
  if (is_unoptimised) {
    const Variable::Layout& row = function->variables.at(index_of("row")).layout;
    EXPECT_TRUE(row.length_varies);
    EXPECT_EQ(row.size, 8U);
  }

  const Place corner = symbolizer_.local_place(module(), main_, index_of("inner"), 4 + 5 * 8 + 6).value();
  EXPECT_EQ(corner.path, ".corners[1][2].y");
  EXPECT_EQ(corner.offset, 2U);
  EXPECT_FALSE(corner.is_atomic);
  EXPECT_EQ(symbolizer_.global_place(module(), address("outline") + 2).value().path, "");
  const Place users = symbolizer_.global_place(module(), address("outline") + 52).value();
  EXPECT_EQ(users.variable.name + users.path, "outline.users");
  EXPECT_TRUE(users.is_atomic);
  EXPECT_EQ(symbolizer_.global_place(module(), address("handlers")).value().variable.declaration,
            "void (*handlers[4])()");
  EXPECT_FALSE(symbolizer_.global_place(module(), main_));
  EXPECT_THAT(symbolizer_.source_at(module(), main_).lines,
              testing::ElementsAre("int main(int count, char**) {"));
}

INSTANTIATE_TEST_SUITE_P(Builds, VariablesTest,
                         testing::Values("g++ -O0 -g", "g++ -O2 -gdwarf-4", "clang++ -O0 -g",
                                         "clang++ -O2 -g"));

using DamagedVariablesTest = VariablesTest;

TEST_P(DamagedVariablesTest, StillGiveTheSymbols) {
  const std::string clean = contents_of(module().path);
  const auto image = ElfImage::open(module().path);
  std::mt19937 random(15);
  for (int round = 0; round < 60; ++round) {
    std::string bytes = clean;
    const Elf64_Shdr* section = image->find_section(round % 2 == 0 ? ".debug_info" : ".debug_abbrev");
    for (int i = 0; i < 8; ++i)
      bytes[section->sh_offset + random() % section->sh_size] = static_cast<char>(random());
    const Module damaged{folder_ + "/damaged" + std::to_string(round), {}, kBias};
    std::ofstream(damaged.path) << bytes;
    symbolizer_.variables_of(damaged, main_);
    symbolizer_.global_place(damaged, address("outline") + 52);
    ASSERT_EQ(symbolizer_.resolve(damaged, main_).back().function, "main");
  }
}

INSTANTIATE_TEST_SUITE_P(Builds, DamagedVariablesTest, testing::Values("clang++ -O0 -g"));

}  // namespace
}  // namespace mylna::debuginfo
