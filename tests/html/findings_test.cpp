#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "viewer/findings/merged_report.h"
#include "viewer/findings/readers.h"

namespace mylna::findings {
namespace {

using testing::HasSubstr;

std::string xml_stack(std::string_view function, int line, std::uint64_t base = 0x100000) {
  return fmt::format(
      "<stack><frame><ip>0x{:X}</ip><obj>/{}/app</obj><fn>{}</fn><dir>/{}</dir><file>app.cpp</file><line>{}</"
      "line>"
      "</frame></stack>\n",
      base + line, base, function, base, line);
}

std::string xml_read(int line, std::uint64_t base = 0x100000) {
  return fmt::format(
      "<error><unique>0x{:x}</unique><kind>InvalidRead</kind><what>Invalid read of size 4</what>{}"
      "<auxwhat>Address 0x{:x} is 0 bytes after a block</auxwhat>{}</error>\n",
      line, xml_stack("sum(std::vector&lt;int&gt;&amp;)", line, base), base, xml_stack("make", 3, base));
}

std::string xml_leak(int bytes, int line) {
  return fmt::format(
      "<error><kind>Leak_DefinitelyLost</kind><xwhat><text>{0} bytes in 1 blocks are definitely lost in "
      "loss record 1 of "
      "2</text><leakedbytes>{0}</leakedbytes><leakedblocks>1</leakedblocks></xwhat>{1}</error>\n",
      bytes, xml_stack("make", line));
}

std::string xml(std::string_view body) {
  return fmt::format(
      "<?xml version=\"1.0\"?>\n<valgrindoutput>\n<protocoltool>memcheck</protocoltool><pid>7</pid>"
      "<args><argv><exe>./app</exe><arg>1</arg></argv></args>\n{}</valgrindoutput>\n",
      body);
}

const std::string kJson = R"json({"format": "mylna-errors", "version": 1, "pid": 8, "command": ["./app", "2"],
  "errors": [{"kind": "InvalidRead", "what": "Invalid read of size 4", "count": 3,
    "stack": [{"ip": "0x40141D", "function": "sum(std::vector<int>&)", "directory": "/src", "file": "app.cpp", "line": 7}],
    "notes": [{"what": "Address 0x4d is 0 bytes after a block", "stack": [{"ip": "0x1", "function": "make", "file": "app.cpp", "line": 3}]}],
    "suppression": "{\n   name\n   Memcheck:Addr4\n   fun:sum\n}\n"}],
  "fatal_signal": {"number": 11, "name": "SIGSEGV", "stack": []}})json";

MergedReport merged(const std::vector<std::string>& files) {
  std::vector<ProcessReport> reports;
  for (const std::string& bytes : files) {
    for (ProcessReport& report : parse_report(bytes, "report")) reports.push_back(std::move(report));
  }
  return merge_reports(std::move(reports));
}

std::string refusal(const std::string& bytes) {
  try {
    merged({bytes});
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Findings, AddressesAndBuildFoldersDoNotTellErrorsApart) {
  const std::string counts = "<errorcounts><pair><count>5</count><unique>0x7</unique></pair></errorcounts>";
  const MergedReport report = merged({xml(xml_read(7) + counts), xml(xml_read(9) + xml_read(7, 0x777000))});
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_EQ(report.findings[0].count, 6);
  EXPECT_THAT(report.findings[0].processes, testing::ElementsAre(0, 1));
  EXPECT_EQ(report.findings[1].stack()[0].line, 9);
  EXPECT_EQ(origin_of(report.findings[0])->function, "make");
}

TEST(Findings, JsonMergesWithXml) {
  const MergedReport report = merged({xml(xml_read(7)), kJson});
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_EQ(report.findings[0].count, 4);
  EXPECT_EQ(suppression_for(report.findings[0]), "{\n   name\n   Memcheck:Addr4\n   fun:sum\n}");
  EXPECT_THAT(report_text(report), HasSubstr("signal 11 (SIGSEGV)"));
  EXPECT_THAT(report_text(report), HasSubstr("Seen 4 times in 2 processes"));
}

TEST(Findings, LeaksAddUpOverProcessesButNotOverSearches) {
  const MergedReport report =
      merged({xml(xml_leak(10, 3) + xml_leak(50, 4) + xml_leak(600, 3)), xml(xml_leak(700, 3))});
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_EQ(report.findings[0].what, "1,300 bytes in 2 blocks are definitely lost");
  EXPECT_EQ(report.findings[1].what, "50 bytes in 1 blocks are definitely lost");
}

TEST(Findings, AReportThatBreaksOffKeepsItsErrorsAndWarns) {
  const std::string whole = xml(xml_read(7) + xml_read(9));
  const MergedReport report = merged({whole.substr(0, whole.size() - 60)});
  EXPECT_EQ(report.findings.size(), 1);
  EXPECT_THAT(report_text(report), HasSubstr("Warning: report: the report of process 7 breaks off"));
}

TEST(Findings, AFileMayHoldSeveralProcesses) {
  EXPECT_EQ(merged({xml(xml_read(7)) + xml(xml_read(7)), kJson + "\r\n" + kJson}).processes.size(), 4);
  EXPECT_EQ(merged({xml(xml_read(7) + "</valgrindoutput>" + xml_read(9))}).findings.size(), 2);
}

TEST(Findings, SuppressionsMatchMangledNames) {
  const auto pattern = [](std::string function) {
    Finding finding{.kind = "UninitValue", .what = "Use of uninitialised value of size 8"};
    finding.sections[0].frames = {{.function = std::move(function), .object = "/a/lib.so"}};
    return suppression_for(finding);
  };
  EXPECT_THAT(pattern("main"), HasSubstr("Memcheck:Value8\n   fun:main\n}"));
  EXPECT_THAT(pattern("a::B* a::open<std::pair<int, c::D> >(int) const"), HasSubstr("fun:*open*\n"));
  EXPECT_THAT(pattern("(anonymous namespace)::Pool::~Pool()"), HasSubstr("fun:*Pool*\n"));
  EXPECT_THAT(pattern("operator new[](unsigned long)"), HasSubstr("fun:_Zna*\n"));
  EXPECT_THAT(pattern(""), HasSubstr("obj:/a/lib.so\n"));
}

TEST(Findings, SuppressionsNameTheKindAsValgrindDoes) {
  const auto suppression = [](std::string kind) {
    Finding finding{.kind = std::move(kind)};
    finding.sections[0].frames = {{.function = "main"}};
    return suppression_for(finding);
  };
  EXPECT_THAT(suppression("InvalidSize"), HasSubstr("   Memcheck:UnsafeZeroSize\n"));
  EXPECT_THAT(suppression("InvalidAlignment"), HasSubstr("   Memcheck:BadAlign\n"));
  EXPECT_THAT(suppression("MismatchedAllocateDeallocateSize"), HasSubstr("   Memcheck:SizeMismatch\n"));
  EXPECT_THAT(suppression("MismatchedAllocateDeallocateAlignment"), HasSubstr("   Memcheck:AlignMismatch\n"));
  EXPECT_THAT(suppression("FdBadClose"), HasSubstr("   CoreError:FdBadClose\n"));
  EXPECT_EQ(suppression("FatalSignal"), "");
}

TEST(Findings, BadFilesAreRefusedWithTheirCause) {
  EXPECT_THAT(refusal(xml("<error>\n</kind></error>")), HasSubstr("report:5: malformed XML"));
  EXPECT_THAT(refusal("<html></html>"), HasSubstr("not a Memcheck report"));
  EXPECT_THAT(refusal("<valgrindoutput><protocoltool>drd</protocoltool></valgrindoutput>"),
              HasSubstr("of drd"));
  EXPECT_THAT(refusal(R"({"runs": []})"), HasSubstr("not from mylna --json-file"));
  EXPECT_THAT(refusal(R"({"format": "mylna-errors", "version": 2})"), HasSubstr("has version 2"));
  EXPECT_THAT(refusal(kJson.substr(0, 120)), HasSubstr("line 2"));
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_THAT(refusal(R"({"format": "mylna-errors", "version": 1, "errors": )" + deep + "}"),
              HasSubstr("malformed"));
}

TEST(Findings, DamagedReportsAreReadOrRefused) {
  std::mt19937 random(1);
  int read = 0;
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = round % 2 ? kJson : xml(xml_read(7) + xml_leak(10, 3));
    const std::size_t at = random() % bytes.size();
    bytes.replace(at, random() % 12,
                  round % 3 ? bytes.substr(random() % bytes.size(), random() % 12) : "\x1b");
    try {
      const MergedReport report = merged({bytes});
      EXPECT_EQ(report_text(report).find('\x1b'), std::string::npos);
      for (const Finding& finding : report.findings) EXPECT_FALSE(suppression_for(finding).ends_with('\n'));
      ++read;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(read, 100);
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace mylna::findings
