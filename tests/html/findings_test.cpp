#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "base/text.h"
#include "debuginfo/names.h"
#include "findings/symbol_patterns.h"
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
  std::vector<Document> reports;
  for (const std::string& bytes : files) {
    for (Document& report : parse_report(bytes, "report")) reports.push_back(std::move(report));
  }
  MergedReport report = merge_reports(std::move(reports));
  add_suppressions(report);
  return report;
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
  EXPECT_EQ(report.findings[1].stack[0].line, 9);
  EXPECT_EQ(report.findings[0].origin()->function, "make");
}

TEST(Findings, JsonMergesWithXml) {
  const MergedReport report = merged({xml(xml_read(7)), kJson});
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_EQ(report.findings[0].count, 4);
  EXPECT_EQ(report.findings[0].suppression,
            "{\n   InvalidRead in sum\n   Memcheck:Addr4\n   fun:_Z*3sum*\n}\n");
  EXPECT_THAT(report_text(report), HasSubstr("signal 11 (SIGSEGV)"));
  EXPECT_THAT(report_text(report), HasSubstr("Seen 4 times in 2 processes"));
}

TEST(Findings, LeaksAddUpOverProcessesButNotOverSearches) {
  const MergedReport report =
      merged({xml(xml_leak(10, 3) + xml_leak(50, 4) + xml_leak(600, 3)), xml(xml_leak(700, 3))});
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_EQ(report.findings[0].headline(), "1,300 bytes in 2 blocks are definitely lost");
  EXPECT_EQ(report.findings[1].headline(), "50 bytes in 1 blocks are definitely lost");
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

TEST(Findings, APatternMatchesItsOwnSymbolAndNoOtherOfThese) {
  const char* const symbols[] = {"main",
                                 "_ZL4fillv",
                                 "_ZN1a4openISt4pairIiiEEEPNS_1BEi",
                                 "_ZN12_GLOBAL__N_14PoolD2Ev",
                                 "_Znam",
                                 "_Znwm",
                                 "_ZdlPvm",
                                 "_ZN2ns5TableIiEixEi",
                                 "_ZNK2ns5TableIiEdeEv",
                                 "_ZNK2ns5TableIiEmlEi",
                                 "_ZNK2ns5TableIiEclEv",
                                 "_ZNK2ns5TableIiEcvbEv",
                                 "_ZlsRSoRK4Item",
                                 "_ZN2ns5Table4nameB5cxx11Ev",
                                 "_ZZ3runvENKUlvE_clEv",
                                 "_ZZ3runvENKUliE0_clEi",
                                 "_ZZ4walkvENK3$_0clEv",
                                 "_ZNSt6vectorIiSaIiEE9push_backEOi",
                                 "_ZN3app5parse17h0123456789abcdefE"};
  for (const char* symbol : symbols) {
    const std::string pattern = symbol_pattern(debuginfo::demangle(symbol));
    for (const char* other : symbols)
      EXPECT_EQ(wildcard_match(pattern, other), other == symbol) << pattern << ' ' << other;
  }
  EXPECT_EQ(plain_name_pattern("void ns::Table<int>::add<long>(long) const"), "add<*>");
  EXPECT_EQ(plain_name_pattern("ns::Table<int>::operator()(int)"), "operator()");
}

TEST(Findings, EveryHeadlineGivesItsFactsBack) {
  const Facts facts{16, "operator new[]", "ioctl(A, B).c", "points to x", "0x10"};
  for (const KindRow& row : kind_rows()) {
    EXPECT_EQ(kind_named(row.name), row.kind);
    const Facts read = extract(row.headline, expand(row.headline, facts));
    for (const std::string_view pattern : {row.headline, row.suppressed_as, row.suppression_line})
      EXPECT_EQ(expand(pattern, read), expand(pattern, facts));
  }
}

// Frames are "FUNCTION:LINE" in the user's file, or "FUNCTION@OBJECT".
std::string xml_error(std::string_view kind, std::string_view what, const std::vector<std::string>& frames) {
  std::string stack;
  for (const std::string& frame : frames) {
    const std::size_t at = frame.find('@'), colon = frame.rfind(':');
    stack += fmt::format("<frame><ip>{}</ip><fn>{}</fn>{}</frame>", std::hash<std::string>()(frame) % 4096,
                         frame.substr(0, std::min(at, colon)),
                         at != frame.npos ? fmt::format("<obj>{}</obj>", frame.substr(at + 1))
                                          : fmt::format("<dir>/src</dir><file>a.c</file><line>{}</line>",
                                                        frame.substr(colon + 1)));
  }
  return fmt::format("<error><kind>{}</kind><what>{}</what><stack>{}</stack></error>", kind, what, stack);
}

std::string xml_branch(const std::vector<std::string>& frames) {
  return xml_error("UninitCondition", "Conditional", frames);
}

TEST(Findings, AMergedErrorShowsAndSuppressesWhatItsStacksShare) {
  const MergedReport report = merged({xml(xml_branch({"a:1", "b:2", "c:3", "d:4", "test_one:5", "main:9"})),
                                      xml(xml_branch({"a:1", "b:2", "c:3", "d:4", "test_two:6", "main:9"}))});
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].stack.size(), 4);
  EXPECT_THAT(report.findings[0].suppression,
              testing::EndsWith("Cond\n   fun:a\n   fun:b\n   fun:c\n   fun:d\n}\n"));
}

TEST(Findings, ASuppressionTurnsToLinesAndLibraryFramesToSpareOtherErrors) {
  const auto in_library = [](std::string inner) {
    return xml_branch({inner + "@/lib/z.so.1", "inflate@/lib/z.so.1", "main:3"});
  };
  const MergedReport report = merged(
      {xml(xml_branch({"f:1", "main:8"}) + xml_branch({"f:1", "main:9"}) + in_library("x") + in_library("y")),
       xml(xml_branch({"@/lib/z.so.1", "main:4"}) + xml_branch({"@/lib/z.so.2", "main:4"}))});
  ASSERT_EQ(report.findings.size(), 6);
  EXPECT_THAT(report.findings[1].suppression, HasSubstr("Cond\n   fun:f\n   src:a.c:9\n}"));
  EXPECT_THAT(report.findings[3].suppression, HasSubstr("Cond\n   fun:y\n   fun:inflate\n   fun:main\n}"));
  EXPECT_EQ(report.findings[3].also_hidden, 0);
  EXPECT_EQ(report.findings[4].also_hidden, 1);
}

TEST(Findings, ASuppressionStartsInItsLibraryAndPinsAnInlinedLambdaToItsLine) {
  const std::string libc = "@/lib/libc.so.6";
  const std::string lambda =
      "<frame><ip>9</ip><fn>operator()</fn><dir>/src</dir><file>a.c</file><line>7</line></frame>";
  const std::string host = "<frame><ip>9</ip><fn>std::thread::_M_run()</fn></frame>";
  const MergedReport report =
      merged({xml(xml_branch({"merge" + libc, "msort" + libc, "qsort" + libc, "main:3"}) +
                  fmt::format("<error><kind>UninitCondition</kind><stack>{0}{0}{1}{0}{0}{1}</stack></error>",
                              lambda, host))});
  EXPECT_THAT(report.findings.at(0).suppression,
              HasSubstr("Cond\n   obj:*/libc.so*\n   ...\n   fun:qsort*\n"));
  EXPECT_THAT(report.findings.at(1).suppression, HasSubstr("Cond\n   src:a.c:7\n"));
  std::string inlined;
  for (const Frame& frame : report.findings[1].stack) inlined += frame.inlined ? 'i' : '-';
  EXPECT_EQ(inlined, "ii-ii-");
}

TEST(Findings, TheCheckersStandInsAndDepthsDoNotTellFindingsApart) {
  const std::string theirs = "@/x/vgpreload_memcheck-amd64-linux.so", ours = "@/x/mylna-intercepts.so";
  const std::string lost = "8 bytes in 1 blocks are definitely lost";
  const MergedReport report =
      merged({xml(xml_error("InvalidRead", "Invalid read of size 2", {"memmove" + theirs, "main+12:3"}) +
                  xml_error("Leak_DefinitelyLost", lost, {"malloc" + theirs, "f:1"})),
              xml(xml_error("InvalidRead", "Invalid read of size 1", {"memcpy" + ours, "main:3"}) +
                  xml_error("Leak_DefinitelyLost", lost, {"malloc" + ours, "f:1", "main:4"}))});
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_THAT(report.findings[0].suppression, testing::ContainsRegex("Addr2.*Addr1"));
  EXPECT_THAT(report.findings[1].processes, testing::ElementsAre(0, 1));
}

TEST(Findings, ANamespaceCalledCoreIsTheUsers) {
  const MergedReport report = merged({xml(xml_branch({"std::sort():1", "core::load(int):2", "main:3"}))});
  EXPECT_EQ(report.findings.at(0).origin()->function, "core::load(int)");
}

TEST(Findings, ARaceOfHelgrindsHasBothThreads) {
  const MergedReport report =
      merged({xml(fmt::format("<announcethread><hthreadid>2</hthreadid>{}</announcethread><error><kind>Race</"
                              "kind><xwhat><text>Possible data "
                              "race during read of size 4 at 0x40 by thread "
                              "#1</text><hthreadid>1</hthreadid></xwhat>{}<xauxwhat><text>This "
                              "conflicts</text><hthreadid>2</hthreadid></xauxwhat>{}</error>",
                              xml_stack("spawn", 1), xml_stack("get", 2), xml_stack("put", 3)))});
  const Finding& race = report.findings.at(0);
  EXPECT_EQ(race.facts.size, 4);
  EXPECT_EQ(race.origin()->function, "put");
  EXPECT_THAT(report_text(report), HasSubstr(" Thread #2 was created\n   at spawn"));
  EXPECT_THAT(race.suppression, HasSubstr("Helgrind:Race\n   fun:get\n"));
}

TEST(Findings, BadFilesAreRefusedWithTheirCause) {
  EXPECT_THAT(refusal(xml("<error>\n</kind></error>")), HasSubstr("report:5: malformed XML"));
  EXPECT_THAT(refusal("<html></html>"), HasSubstr("not a Memcheck report"));
  EXPECT_THAT(refusal("<valgrindoutput><protocoltool>lackey</protocoltool></valgrindoutput>"),
              HasSubstr("of lackey"));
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
      for (const Finding& finding : report.findings) {
        if (finding.stack.empty() || row_of(finding.kind).suppressed_as.empty()) continue;
        EXPECT_THAT(finding.suppression, testing::EndsWith("\n}\n"));
      }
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
