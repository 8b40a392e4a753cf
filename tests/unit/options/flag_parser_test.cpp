#include "options/flag_parser.h"

#include <gmock/gmock.h>

#include <random>

#include "../scratch_folder.h"
#include "base/error.h"
#include "base/text.h"
#include "options/manual.h"

namespace mylna::options {
namespace {

using Log = std::vector<std::string>;

constexpr RowOf<Log> kSampleRows[] = {
    {"-I, --include=<folder>", "", "look here",
     [](Log& log, const Value& v) { log.push_back("I:" + v.string()); }},
    {"-d, --dump[=<hint>]", "none", ".write a\\b",
     [](Log& log, const Value& v) { log.push_back(v.left_out ? "d" : "d:" + v.string()); }},
    {"--tree=caller|both", "", "a tree",
     [](Log& log, const Value& v) { log.push_back(std::to_string(v.word_index())); }},
    {"-z, --zero", "", "zero", [](Log& log, const Value&) { log.emplace_back("z"); }},
    {"--multi", "", "it is not there", nullptr, State::kRefused},
};

// What the flags did and then the operands, or the error.
std::string outcome_of(const Log& arguments) {
  Log log;
  try {
    const Log operands = FlagParser({group_of("", kSampleRows, &log)}).read_all(arguments);
    return join(log, ' ') + '/' + join(operands, ' ');
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(FlagParser, ReadsEachSpellingOfAValue) {
  EXPECT_EQ(outcome_of({"-Ia=b", "-I=c", "-I", "-z", "--include", "e", "--INCLUDE=f"}),
            "I:a=b I:c I:-z I:e I:f/");
  EXPECT_EQ(outcome_of({"-d", "a", "-d=b", "--dump=yes", "--tree", "BOTH"}), "d d:b d:yes 1/a");
  EXPECT_EQ(outcome_of({"a", "-", "-z", "--", "-z", "--"}), "z/a - -z --");
}

TEST(FlagParser, NamesTheFlagAtFault) {
  EXPECT_EQ(outcome_of({"-dump"}), "Unknown option: -dump (did you mean --dump?)");
  EXPECT_EQ(outcome_of({"-Z"}), "Unknown option: -Z (see --help)");
  EXPECT_EQ(outcome_of({"-z=1"}), "Bad option: -z=1: it takes no value");
  EXPECT_EQ(outcome_of({"-I"}), "Bad option: -I: it needs a value, as in --include=<folder>");
  EXPECT_EQ(outcome_of({"--tree", "x"}), "Bad option: --tree=x: expected caller or both");
  EXPECT_EQ(outcome_of({"--multi"}), "--multi is not supported: it is not there");
}

// Any other exception, or a crash, fails the test.
TEST(FlagParser, RandomArgumentsAreReadOrRefused) {
  const Log parts = {"-", "--", "-I", "-d", "z", "tree", "dump", "=", "both", "7", "\xFF"};
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    Log arguments(random() % 4);
    for (std::string& argument : arguments) {
      for (unsigned count = random() % 4; count > 0; --count) argument += parts[random() % parts.size()];
    }
    accepted += outcome_of(arguments).find("option") == std::string::npos ? 1 : 0;
  }
  EXPECT_THAT(accepted, testing::AllOf(testing::Gt(500), testing::Lt(4500)));
}

Manual sample_manual() {
  return {.name = "my-tool",
          .synopses = {"FILE", "--zero"},
          .description = "One.\n\n'Two.",
          .groups = {group_of("Options", kSampleRows)},
          .operands = Manual::Operands::kWords,
          .words = "start stop"};
}

TEST(Manual, HelpAndManPageShowTheRows) {
  const std::string help = text_of(sample_manual(), Document::kHelp);
  EXPECT_THAT(help, testing::StartsWith("usage: my-tool FILE\n       my-tool --zero\n"));
  EXPECT_THAT(help, testing::ContainsRegex("--multi +refused: it is not there\n"));
  const std::string page = text_of(sample_manual(), Document::kManPage);
  EXPECT_THAT(page, testing::HasSubstr("\\&One.\n.PP\n\\&'Two.\n"));
  EXPECT_THAT(page,
              testing::HasSubstr(".B \\&\\-d, \\-\\-dump[=<hint>]\n\\&.write a\\eb\n\\&[default: none]\n"));
}

TEST(Manual, BashCompletesFlagsValuesAndWords) {
  const ScratchFolder folder;
  write_file("complete.sh", text_of(sample_manual(), Document::kCompletion) + R"(
try() { COMP_LINE=$1 COMP_POINT=${#1} COMPREPLY=(); _my_tool; echo "${COMPREPLY[*]}"; }
try 'my-tool --'; try 'my-tool stop --tree=b'; try 'my-tool sta'
)");
  ASSERT_EQ(std::system("bash complete.sh > out"), 0);
  EXPECT_EQ(read_file("out"), "--include= --dump --tree= --zero\nboth\nstart\n");
}

}  // namespace
}  // namespace mylna::options
