#include <fnmatch.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <set>

#include "../scratch_folder.h"
#include "base/error.h"
#include "base/text.h"
#include "options/help.h"
#include "options/parser.h"
#include "options/sources.h"
#include "options/table.h"

namespace mylna::options {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

class OptionsTest : public testing::Test {
 protected:
  Options parse_all(const Words& arguments) {
    std::vector<const char*> entries;
    for (const std::string& variable : variables_) entries.push_back(variable.c_str());
    entries.push_back(nullptr);
    return parse(arguments, Environment(entries.data()));
  }
  Options with(Words arguments) {
    arguments.emplace_back("app");
    return parse_all(arguments);
  }
  std::string refusal(const Words& arguments) {
    try {
      with(arguments);
    } catch (const Error& error) {
      EXPECT_EQ(error.exit_status(), 1);
      return error.what();
    }
    return "accepted";
  }

  ScratchFolder folder_;
  Words variables_;
};

TEST_F(OptionsTest, OptionsEndAtTheProgram) {
  const Options options = parse_all({"-q", "--num-callers=50", "app", "-v", "--tool=x"});
  EXPECT_THAT(options.command, ElementsAre("app", "-v", "--tool=x"));
  EXPECT_EQ(options.verbosity, 0);
  EXPECT_EQ(options.num_callers, 50U);
  EXPECT_THAT(parse_all({"--", "-app"}).command, ElementsAre("-app"));
  EXPECT_THROW(parse_all({}), Error);
}

TEST_F(OptionsTest, FlagsForValgrindsInternalsAreAccepted) {
  EXPECT_EQ(refusal({"-d", "--sanity-level=2", "--trace-flags=10000000", "--vex-iropt-level=0",
                     "--kernel-variant=bproc", "--progress-interval=5"}),
            "accepted");
}

TEST_F(OptionsTest, RefusalsNameTheCause) {
  const std::pair<Words, const char*> cases[] = {
      {{"--leak-chek=full"}, "did you mean --leak-check?"},
      {{"-leak-check=full"}, "did you mean --leak-check?"},
      {{"--origins=yes"}, "did you mean --track-origins?"},
      {{"--zzzzzz"}, "Unknown option: --zzzzzz (see --help)"},
      {{"--leak-check=some"}, "expected no, summary, yes or full"},
      {{"--leak-check"}, "needs a value"},
      {{"--quiet=yes"}, "takes no value"},
      {{"--num-callers=501"}, "from 1 to 500"},
      {{"--stacks=yes"}, "belongs to --tool=massif"},
      {{"--tool=lackey", "--help"}, "no lackey tool"},
      {{"--debuginfo-server=host:1"}, "--debuginfo-server is not supported: it needs Valgrind's own"},
      {{"--log-file=%x"}, "after a %"},
      {{"--log-file=%q{RANK}"}, "'RANK' is not set"},
      {{"--log-socket=somewhere"}, "IPv4"},
      {{"--xml=yes"}, "needs --xml-file"},
      {{"--tool=sample", "--json-file=errors"}, "the sampler finds no errors"},
      {{"--exit-on-first-error=yes"}, "--error-exitcode"},
      {{"--alignment=24"}, "power of two"},
      {{"--tool=callgrind", "--D1=49152,8,64"}, "number of sets"},
      {{"--main-stacksize=99999999999999999G"}, "too large"},
  };
  for (const auto& [arguments, cause] : cases) EXPECT_THAT(refusal(arguments), HasSubstr(cause));
}

TEST_F(OptionsTest, NoOutputReplacesTheProgramOrItsSuppressions) {
  write_file("prog", "code");
  write_file("my.supp", "");
  EXPECT_THAT(refusal({"--log-file=prog", "./prog"}), HasSubstr("prog is the program"));
  EXPECT_THAT(refusal({"--json-file=./my.supp", "--suppressions=my.supp"}), HasSubstr("holds suppressions"));
  EXPECT_EQ(refusal({"--write-suppressions=my.supp", "--suppressions=my.supp"}), "accepted");
  EXPECT_EQ(refusal({"--log-file=/dev/null", "--suppressions=/dev/null"}), "accepted");
}

TEST_F(OptionsTest, ToolPrefixSelects) {
  EXPECT_FALSE(with({"--massif:stacks=yes", "--helgrind:anything"}).massif.stacks);
  EXPECT_TRUE(with({"--massif:stacks=yes", "--tool=massif"}).massif.stacks);
  EXPECT_EQ(with({"--tool=cachegrind"}).callgrind.out_file.expand(7), folder_.path() + "/cachegrind.out.7");
  EXPECT_EQ(parse_all({"--pid=12"}).tool, "sample");
}

TEST_F(OptionsTest, LeakKindsCombine) {
  using enum LeakKind;
  EXPECT_EQ(with({"--show-reachable=yes"}).memcheck.show_leak_kinds, kAllLeakKinds);
  EXPECT_EQ(with({"--show-possibly-lost=no"}).memcheck.show_leak_kinds, LeakKinds::of(kDefinite));
  EXPECT_EQ(with({"--show-leak-kinds=indirect,REACHABLE"}).memcheck.show_leak_kinds,
            LeakKinds::of(kIndirect, kReachable));
  const Options strict = with({"--strict"});
  EXPECT_EQ(strict.error_exitcode, 1);
  EXPECT_EQ(strict.memcheck.leak_check, LeakCheck::kFull);
  EXPECT_EQ(strict.memcheck.errors_for_leak_kinds, LeakKinds::of(kDefinite));
  EXPECT_EQ(with({"--error-exitcode=9", "--strict"}).error_exitcode, 9);
}

TEST_F(OptionsTest, CompoundValues) {
  const Options callgrind =
      with({"--tool=callgrind", "--separate-recs10=f*", "--LL=8388608,16,64", "--toggle-collect=g"});
  EXPECT_EQ(callgrind.callgrind.separate_recs_of.at(0).depth, 10U);
  EXPECT_EQ(callgrind.callgrind.ll->ways, 16U);
  EXPECT_FALSE(callgrind.callgrind.collect_at_start);
  const Options memcheck =
      with({"--ignore-ranges=0x10-0x1f,0x30-0x30", "--malloc-fill=AB", "--freelist-vol=2M"});
  EXPECT_THAT(memcheck.memcheck.ignore_ranges, ElementsAre(Range{0x10, 0x20}, Range{0x30, 0x31}));
  EXPECT_EQ(memcheck.memcheck.malloc_fill, 0xAB);
  EXPECT_EQ(memcheck.memcheck.freelist_volume, 2 * kMiB);
  EXPECT_DOUBLE_EQ(with({"--tool=sample", "--delay=250ms"}).sample.delay_seconds, 0.25);
}

TEST_F(OptionsTest, FileNamesExpand) {
  variables_ = {"RANK=%p3"};
  const FilePattern file = with({"--log-file=a%%.%q{RANK}.%p.%n"}).log.file;
  EXPECT_EQ(file.expand(41), folder_.path() + "/a%.%p3.41.1");
  EXPECT_EQ(file.expand(41), folder_.path() + "/a%.%p3.41.2");
  EXPECT_FALSE(FilePattern("%%p").names_process());
}

TEST_F(OptionsTest, LaterSourcesWin) {
  mkdir("home", 0700);
  write_file("home/.valgrindrc", "--num-callers=20 --error-exitcode=2 --redzone-size=32 --alignment=32\n");
  variables_ = {"HOME=" + folder_.path() + "/home",
                "VALGRIND_OPTS=--error-exitcode=3  --redzone-size=64 --alignment=64"};
  write_file(".valgrindrc",
             "\xEF\xBB\xBF# ours\r\n\r\n  --REDZONE-SIZE=128\r\n--alignment=128 --demangle=No");
  chmod(".valgrindrc", 0644);
  const Options options = with({"--alignment=256"});
  EXPECT_EQ(options.num_callers, 20U);
  EXPECT_EQ(options.error_exitcode, 3);
  EXPECT_EQ(options.redzone_size, 128U);
  EXPECT_EQ(options.alignment, 256U);
  EXPECT_FALSE(options.demangle);
  EXPECT_EQ(with({"--command-line-only=yes"}).num_callers, 12U);
  chmod(".valgrindrc", 0666);
  EXPECT_EQ(with({}).redzone_size, 64U);
}

TEST_F(OptionsTest, ErrorInAFileNamesItsLine) {
  write_file(".valgrindrc", "-q\n\n--bogus\n");
  chmod(".valgrindrc", 0644);
  EXPECT_THAT(refusal({}), HasSubstr(".valgrindrc:3: Unknown option: --bogus"));
}

TEST_F(OptionsTest, QuotesKeepSpaces) {
  EXPECT_THAT(split_words(" --a='x y'\t--b=it's#1 # rest"), ElementsAre("--a=x y", "--b=it's#1"));
}

TEST_F(OptionsTest, TracedChildKeepsItsParentsFiles) {
  variables_ = {"VALGRIND_OPTS=--suppressions=my.supp"};
  const Options parent = with({"--trace-children=yes", "--trace-children-skip=*/cc1,*/as",
                               "--trace-children-skip-by-arg=--fast", "--log-file=log"});
  EXPECT_TRUE(follows_exec(parent, "/bin/ld", {"--fast", "x"}));
  EXPECT_FALSE(follows_exec(parent, "/bin/as", {"as"}));
  EXPECT_FALSE(follows_exec(parent, "/bin/ld", {"ld", "--fast"}));
  const ScratchFolder elsewhere;
  const Options child = with(child_arguments(parent));
  EXPECT_THAT(child.suppression_files, ElementsAre(folder_.path() + "/my.supp"));
  EXPECT_EQ(child.log.file.expand(1), folder_.path() + "/log");
  EXPECT_EQ(child.first_pid, getpid());
  EXPECT_EQ(child_arguments(child), child_arguments(parent));
}

TEST_F(OptionsTest, OriginsAndNamesAreDefaultsExceptAsValgrind) {
  EXPECT_TRUE(with({}).memcheck.track_origins);
  EXPECT_TRUE(with({}).read_var_info);
  EXPECT_FALSE(with({"--undef-value-errors=no"}).memcheck.track_origins);
  const Options classic = parse({"--command-line-only=yes", "true"}, Environment(), "/opt/compat/valgrind");
  EXPECT_FALSE(classic.memcheck.track_origins);
  EXPECT_FALSE(classic.read_var_info);
  EXPECT_THAT(child_arguments(classic), testing::Contains("--track-origins=no"));
}

TEST_F(OptionsTest, OnlyDynamicOptionsChange) {
  Options options = with({});
  change(options, "--leak-check=no");
  EXPECT_EQ(options.memcheck.leak_check, LeakCheck::kNo);
  EXPECT_THROW(change(options, "--track-origins=yes"), Error);
}

TEST_F(OptionsTest, HelpAndVersion) {
  EXPECT_EQ(information(parse_all({"--version"}), "/opt/compat/valgrind"), "valgrind-3.27.1\n");
  EXPECT_THAT(information(parse_all({"--version"}), "mylna"), testing::StartsWith("mylna-"));
  const std::string help = information(parse_all({"--help", "--tool=massif"}), "mylna");
  EXPECT_THAT(help, HasSubstr("--pages-as-heap"));
  EXPECT_THAT(help, Not(HasSubstr("--track-origins")));
}

TEST_F(OptionsTest, BashCompletes) {
  write_file("complete.sh", text_of(mylna_manual(), Document::kCompletion) + R"(
try() { COMP_LINE=$1 COMP_POINT=${#1} COMPREPLY=(); _mylna; echo "${COMPREPLY[*]}"; }
try 'mylna --track-o'; try 'mylna --tool=massif --sta'; try 'mylna --show-leak-kinds=definite,p'; try 'mylna app --tr'
)");
  ASSERT_EQ(std::system("bash complete.sh > out"), 0);
  EXPECT_EQ(read_file("out"), "--track-origins=\n--stats --stacks=\ndefinite,possible\n\n");
}

TEST_F(OptionsTest, EveryRowIsUniqueAndTakesItsOwnWords) {
  std::set<std::string> names;
  for (const Section& section : all_sections()) {
    for (const Row& row : section.rows) {
      EXPECT_TRUE(names.insert(std::string(row.form.substr(0, row.form.find('=')))).second) << row.form;
      if (row.apply == nullptr || row.flag().words().empty()) continue;
      Options options;
      for (const std::string_view word : split(row.flag().words(), '|')) {
        EXPECT_NO_THROW(row.apply(options, {word, row.flag().words()})) << row.form;
      }
    }
  }
}

// Any other exception, or a crash, fails the test.
TEST_F(OptionsTest, RandomArgumentsAreReadOrRefused) {
  std::vector<std::string_view> names;
  for (const Section& section : all_sections()) {
    for (const Row& row : section.rows) names.push_back(row.flag().name());
  }
  const Words parts = {"=",   "=",  ",",   ":",   "-", "0x", "%",    "%q{",
                       "}",   "%p", "yes", "all", "1", "64", "4096", "1e9",
                       "nan", "k",  "~/",  "'",   " ", ".",  "\xFF", "99999999999999999999"};
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string argument(names[random() % names.size()]);
    if (random() % 8 == 0) argument.erase(random() % argument.size(), 1);
    if (random() % 4 != 0) argument += '=';
    for (unsigned count = random() % 4; count > 0; --count) argument += parts[random() % parts.size()];
    variables_ = {"VALGRIND_OPTS=" + (round % 4 == 0 ? argument : "")};
    const std::string outcome =
        refusal({"--tool=" + std::string(tool_names()[round % tool_names().size()]), argument});
    ASSERT_FALSE(outcome.empty());
    accepted += outcome == "accepted" ? 1 : 0;
  }
  EXPECT_GT(accepted, 200);
}

TEST(Wildcards, AgreeWithFnmatch) {
  std::mt19937 random(2);
  const auto word = [&](std::string_view alphabet) {
    std::string text(random() % 8, ' ');
    for (char& c : text) c = alphabet[random() % alphabet.size()];
    return text;
  };
  for (int round = 0; round < 20000; ++round) {
    const std::string pattern = word("ab*?");
    const std::string text = word("ab*");
    ASSERT_EQ(wildcard_match(pattern, text), fnmatch(pattern.c_str(), text.c_str(), 0) == 0)
        << pattern << ' ' << text;
  }
}

}  // namespace
}  // namespace mylna::options
