#include "report/reporter.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "../scratch_folder.h"
#include "base/error.h"
#include "base/text.h"
#include "fake_program.h"
#include "findings/json.h"
#include "options/parser.h"
#include "report/descriptor_tracker.h"

namespace mylna::report {
namespace {

using options::LeakKind;
using testing::HasSubstr;
using testing::Not;

class ReporterTest : public testing::Test {
 protected:
  Reporter& start(std::vector<std::string> arguments) {
    reporter_.reset();
    arguments.insert(arguments.begin(), "--log-file=log");
    arguments.insert(arguments.end(), {"./app", "a b"});
    options_ = options::parse(arguments, options::Environment());
    reporter_.emplace(options_, ToolInfo{"memcheck", "Memcheck, a memory error detector", true},
                      log_.emplace(options_), program_);
    reporter_->start();
    return *reporter_;
  }

  // With the process id as 1.
  static std::string logged() {
    std::string text = read_file("log");
    const std::string pid = std::to_string(getpid());
    for (const char* mark : {"==", "--", "**"}) {
      for (std::size_t at = 0; (at = text.find(mark + pid + mark)) != std::string::npos;)
        text.replace(at + 2, pid.size(), "1");
    }
    return text;
  }

  Report invalid_read(const std::string& function = "sum") {
    return {.kind = findings::Kind::kInvalidRead,
            .facts = {.size = 4},
            .stack = program_.stack({inlined({"at"}, "at"),
                                     {function, kApp, folder_.path() + "/app.c", 2},
                                     {"main"},
                                     in_libc("__libc_start_main")}),
            .notes = {{"Address 0x50 is 0 bytes after a block of size 16 alloc'd",
                       program_.stack(
                           {stand_in("malloc"), in_libc(""), in_libc("__libc_start_main"), {"_start"}})}}};
  }

  Report lost(LeakKind kind, const std::vector<FakeFrame>& frames) {
    return {.kind = findings::kind_of(kind),
            .stack = program_.stack(frames),
            .leak = Leak{2000, 1, 2000},
            .wording = "2,000 bytes are lost"};
  }

  // The text of the elements at `path`, as a real XML parser reads it.
  static std::string xml_text(const std::string& file, const std::string& path) {
    const std::string command = fmt::format(
        "{} -c 'import sys, xml.etree.ElementTree as x; "
        "sys.stdout.buffer.write(\"|\".join(e.text for e in x.parse(\"{}\").findall(\"{}\")).encode())' > "
        "parsed",
        MYLNA_PYTHON, file, path);
    return std::system(command.c_str()) == 0 ? read_file("parsed") : "malformed";
  }

  // Returns the child's process id once it has ended.
  int in_child(const std::function<void()>& work) {
    reporter_->before_fork();
    const int pid = fork();
    reporter_->after_fork(pid == 0);
    if (pid == 0) {
      work();
      _exit(0);
    }
    waitpid(pid, nullptr, 0);
    return pid;
  }

  ScratchFolder folder_;
  FakeProgram program_;
  options::Options options_;
  std::optional<Log> log_;
  std::optional<Reporter> reporter_;
};

TEST_F(ReporterTest, ClassicLayout) {
  Reporter& reporter = start({"--error-markers=BEGIN,END", "--gen-suppressions=all", "--error-exitcode=7"});
  EXPECT_EQ(reporter.exit_status(3), 3);
  Report report = invalid_read("_Z3sumPi");
  report.thread = {2, "worker"};
  reporter.error(report);
  reporter.error(report);
  reporter.client_message({}, "one ");
  reporter.client_message({}, "line\nand a half");
  reporter.fatal_signal({{}, SIGSEGV, SEGV_MAPERR, 8, {{0xAB}}});
  reporter.program_ended();
  reporter.finish();
  EXPECT_EQ(reporter.exit_status(3), 7);
  EXPECT_THAT(logged(), HasSubstr("==1== Command: ./app a\\ b\n"));
  EXPECT_THAT(logged(),
              testing::EndsWith("==1== BEGIN\n"
                                "==1== Thread 2 worker:\n"
                                "==1== Invalid read of size 4\n"
                                "==1==    at 0x1000: at (app.c:1)\n"
                                "==1==    by 0x1000: sum(int*) (app.c:2)\n"
                                "==1==    by 0x1010: main (app.c:1)\n"
                                "==1==  Address 0x50 is 0 bytes after a block of size 16 alloc'd\n"
                                "==1==    at 0x1030: malloc (in /opt/libexec/mylna/mylna-intercepts.so)\n"
                                "==1==    by 0x1040: ??? (in /usr/lib/x86_64-linux-gnu/libc.so.6)\n"
                                "==1==    by 0x1050: (below main) (in /usr/lib/x86_64-linux-gnu/libc.so.6)\n"
                                "==1== \n"
                                "==1== END\n"
                                "{\n   <insert_a_suppression_name_here>\n   Memcheck:Addr4\n   fun:at\n   "
                                "fun:_Z3sumPi\n   fun:main\n}\n"
                                "**1** one line\n"
                                "**1** and a half\n"
                                "==1== \n"
                                "==1== Process terminating with default action of signal 11 (SIGSEGV)\n"
                                "==1==  Access not within mapped region at address 0x8\n"
                                "==1==    at 0xAB: ???\n"
                                "==1== \n"
                                "==1== For lists of detected and suppressed errors, rerun with: -s\n"
                                "==1== ERROR SUMMARY: 2 errors from 1 contexts (suppressed: 0 from 0)\n"));
}

TEST_F(ReporterTest, QuietRunWithoutFindingsIsSilentAndReadsNoSymbols) {
  Reporter& reporter = start({"-q"});
  EXPECT_FALSE(reporter.suppress_leak(lost(LeakKind::kReachable, {stand_in("malloc")}), false));
  reporter.program_ended();
  reporter.finish();
  EXPECT_EQ(logged(), "");
  EXPECT_EQ(program_.lookups(), 0);
}

TEST_F(ReporterTest, StackOptions) {
  Stack stack =
      program_.stack({{"_Z1fv", kApp, "/proj/src/f.cpp", 3}, {"main"}, in_libc("__libc_start_main")});
  EXPECT_EQ(start({"--num-callers=1", "--demangle=no", "--fullpath-after=proj/"}).format_stack(stack),
            "   at 0x1000: _Z1fv (src/f.cpp:3)");
  EXPECT_THAT(start({"--show-below-main=yes", "--fullpath-after="}).format_stack(stack),
              HasSubstr("main (/proj/app.c:1)\n   by 0x1020: __libc_start_main"));
  EXPECT_EQ(start({"--sym-offsets=yes"}).format_stack(program_.stack({inlined({"at"}, "at"), {"main"}})),
            "   at 0x1030: at (app.c:1)\n   by 0x1030: main+12 (app.c:1)");
  stack.insert(stack.begin(), 5, StackEntry(stack[0]));
  EXPECT_EQ(start({"--merge-recursive-frames=1"}).format_stack(stack),
            "   at 0x1000: f() (f.cpp:3)\n   by 0x1010: main (app.c:1)");
}

TEST_F(ReporterTest, RepeatsAreCountedFromAnyThreadWithoutSymbols) {
  Reporter& reporter = start({"-q", "-s"});
  const Report report = invalid_read();
  const ContextKey key(report);
  EXPECT_FALSE(reporter.count_repeat(key));
  reporter.error(key, report);
  const int lookups = program_.lookups();
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 1000; ++i) reporter.count_repeat(key);
    });
  }
  for (std::thread& thread : threads) thread.join();
  reporter.finish();
  EXPECT_EQ(program_.lookups(), lookups);
  EXPECT_THAT(logged(), HasSubstr("==1== 4001 errors in context 1 of 1:\n==1== Invalid read"));
}

TEST_F(ReporterTest, Verdicts) {
  start({"--vgdb-error=2"});
  EXPECT_EQ(reporter_->error(invalid_read()), Verdict::kGoOn);
  EXPECT_EQ(reporter_->error(invalid_read()), Verdict::kDebug);
  start({"--exit-on-first-error=yes", "--strict", "--xml=yes", "--xml-file=x.xml"});
  EXPECT_EQ(reporter_->error(invalid_read()), Verdict::kExit);
  EXPECT_EQ(xml_text("x.xml", "error/kind"), "InvalidRead");
}

TEST_F(ReporterTest, ErrorLimit) {
  for (const auto& [option, contexts] :
       {std::pair{"--error-limit=yes", 1000U}, {"--error-limit=no", 1005U}}) {
    start({option});
    for (Address pc = 0; pc < 1005; ++pc) reporter_->error({.stack = {{pc}}});
    EXPECT_EQ(reporter_->counts().contexts, contexts);
    EXPECT_EQ(logged().find("More than 1000 different errors") != std::string::npos, contexts == 1000);
  }
}

TEST_F(ReporterTest, SuppressionsAreCountedAndListed) {
  write_file("my.supp", "{\nused\nMemcheck:Addr4\n...\nfun:sum\n}\n{\nidle\nMemcheck:Cond\nfun:*\n}\n");
  Reporter& reporter =
      start({"-s", "--suppressions=my.supp", "--show-unused-suppressions", "--error-exitcode=1"});
  const Report report = invalid_read();
  reporter.error(report);
  reporter.error(report);
  EXPECT_TRUE(reporter.suppress_leak(
      lost(LeakKind::kPossible, {stand_in("calloc"), in_libc(""), in_libc("_dl_allocate_tls")}), true));
  reporter.finish();
  EXPECT_EQ(reporter.exit_status(0), 0);
  EXPECT_THAT(logged(), Not(HasSubstr("Invalid read")));
  EXPECT_THAT(logged(), HasSubstr("==1== unused_suppression: idle my.supp:8\n--1-- \n--1-- used_suppression: "
                                  "     2 used my.supp:2\n"));
  EXPECT_THAT(logged(), HasSubstr("suppressed: 2,000 bytes in 1 blocks"));
  EXPECT_THAT(logged(), HasSubstr("0 errors from 0 contexts (suppressed: 3 from 2)"));
}

TEST_F(ReporterTest, WrittenSuppressionsWorkAndAreNotRepeated) {
  const Report leak = lost(LeakKind::kDefinite, {stand_in("malloc"), {"odd\nname"}});
  write_file("new.supp", "# kept");
  std::string first;
  for (int run = 0; run < 2; ++run) {
    start({"--write-suppressions=new.supp"}).error(invalid_read());
    reporter_->leak(leak, false, true);
    if (run == 0) first = read_file("new.supp");
  }
  EXPECT_THAT(first, testing::StartsWith("# kept\n{"));
  EXPECT_EQ(read_file("new.supp"), first);
  start({"--suppressions=new.supp"}).error(invalid_read());
  EXPECT_TRUE(reporter_->suppress_leak(leak, true));
  EXPECT_EQ(reporter_->counts().errors, 0U);
}

TEST_F(ReporterTest, AsksBeforePrintingASuppression) {
  write_file("answers", "n\ny\nc\ny\n");
  const int fd = open("answers", O_RDONLY);
  start({"--gen-suppressions=yes", fmt::format("--input-fd={}", fd)});
  for (const char* function : {"one", "two", "three", "four"}) reporter_->error(invalid_read(function));
  close(fd);
  EXPECT_THAT(logged(), HasSubstr("fun:two"));
  EXPECT_THAT(logged(), Not(testing::ContainsRegex("fun:(one|three|four)")));
}

TEST_F(ReporterTest, PrettyStackReachesTheUsersFrame) {
  write_file("app.c", "first\r\n\t  v.push_back(\x1B[2J);\r\n");
  std::vector<FakeFrame> frames(20, {"_ZNSaIiE8allocateEm", kApp, "/usr/include/c++/12/vector", 9});
  frames.front() = stand_in("_Znwm");
  frames.back().symbol = "_ZNSt6vectorIiSaIiEE9push_backEOi";
  frames.insert(
      frames.end(),
      {{"_Z4fillv", kApp, folder_.path() + "/app.c", 2}, in_libc("start_thread"), in_libc("clone3")});
  EXPECT_GE(start({"-q", "--pretty"}).frames_to_record(), frames.size());
  reporter_->leak(lost(LeakKind::kDefinite, frames), true, true);
  EXPECT_EQ(logged(),
            "==1== 2,000 bytes are lost\n"
            "==1==    at operator new(...)\n"
            "==1==       ... 18 library frames\n"
            "==1==    by std::vector<...>::push_back(...) (vector:9)\n"
            "==1==    by fill() (app.c:2)\n"
            "==1==          2 | v.push_back(?[2J);\n"
            "==1==       ... 2 library frames\n"
            "==1== \n");
  start({"--color"}).error(invalid_read());
  EXPECT_THAT(logged(), HasSubstr("\033[1;31mInvalid read of size 4\033[0m"));
}

TEST_F(ReporterTest, DocumentsAreWellFormedWhateverTheBytes) {
  Reporter& reporter = start({"--xml=yes", "--xml-file=x.xml", "--json-file=x.json", "--sarif-file=x.sarif",
                              "--gen-suppressions=all", "--xml-user-comment=<a>&\xC3\xA9\x01\xED\xA0\x80"});
  std::mt19937 random(5);
  for (int round = 0; round < 200; ++round) {
    std::string name = "]]></fn>\"";
    for (int i = 0; i < 12; ++i) name += static_cast<char>(random());
    Report report = invalid_read(name);
    report.thread.name = name;
    reporter.error(report);
    reporter.client_message({}, name);
  }
  reporter.fatal_signal({{}, SIGINT, 0, 0, program_.stack({{"main"}})});
  reporter.finish();
  EXPECT_EQ(logged(), "");
  EXPECT_EQ(xml_text("x.xml", "usercomment"), "<a>&\u00E9\uFFFD\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(xml_text("x.xml", "status/state"), "RUNNING|FINISHED");
  EXPECT_EQ(xml_text("x.xml", "fatal_signal/signame"), "SIGINT");
  EXPECT_EQ(nlohmann::json::parse(read_file("x.json"))["errors"].size(), 200U);
  EXPECT_EQ(nlohmann::json::parse(read_file("x.sarif"))["runs"][0]["results"].size(), 201U);
}

TEST_F(ReporterTest, JsonAndSarifContents) {
  Reporter& reporter = start({"--json-file=x.json", "--sarif-file=x.sarif"});
  reporter.leak(lost(LeakKind::kPossible, {stand_in("malloc"), {"load", kApp, folder_.path() + "/a b.c", 9}}),
                true, true);
  reporter.set_total("possibly_lost_bytes", 2000);
  reporter.finish();
  nlohmann::json json = nlohmann::json::parse(read_file("x.json"));
  EXPECT_EQ(json["errors"][0]["leak"].dump(), R"({"blocks":1,"bytes":2000,"kind":"possible"})");
  EXPECT_EQ(json["errors"][0]["stack"][1]["user"], true);
  EXPECT_EQ(json["totals"]["possibly_lost_bytes"], 2000);
  nlohmann::json result = nlohmann::json::parse(read_file("x.sarif"))["runs"][0]["results"][0];
  EXPECT_EQ(result["level"], "warning");
  EXPECT_EQ(result["locations"][0]["physicalLocation"].dump(),
            R"({"artifactLocation":{"uri":"a%20b.c","uriBaseId":"SRCROOT"},"region":{"startLine":9}})");
}

TEST_F(ReporterTest, TwoThreadsAndTheirLocksAreWrittenAndReadBack) {
  const Report race{.kind = findings::Kind::kRace,
                    .facts = {.size = 8, .fault = "write", .detail = "0x50 by thread #2"},
                    .thread = {2},
                    .locks = {0xA0},
                    .stack = program_.stack({{"produce"}}),
                    .notes = {{"This conflicts with a previous read of size 8 by thread #3",
                               program_.stack({{"consume"}}),
                               findings::Role::kOtherThread,
                               Thread{3, "reader"},
                               {0xB0, 0xC0}},
                              {"Thread #3 was created", program_.stack({{"main"}}),
                               findings::Role::kThreadStart, Thread{3}}}};
  start({"-q", "--json-file=x.json"}).error(race);
  reporter_->finish();
  EXPECT_THAT(logged(),
              HasSubstr("write of size 8 at 0x50 by thread #2\n==1== Locks held: 1, at address 0xA0\n"));
  EXPECT_THAT(logged(), HasSubstr("by thread #3\n==1== Locks held: 2, at addresses 0xB0 0xC0\n"));
  const findings::Document document = findings::read_json(read_file("x.json"), "x.json").at(0);
  EXPECT_EQ(write_json(document), read_file("x.json"));
  const Finding& read = document.findings.at(0);
  EXPECT_EQ(read.kind, findings::Kind::kRace);
  EXPECT_EQ(read.notes.at(0).thread->name, "reader");
  EXPECT_THAT(read.notes[0].locks, testing::ElementsAre(0xB0, 0xC0));
  EXPECT_EQ(read.origin()->function, "consume");
}

TEST_F(ReporterTest, UnwritableOutputsAreRefusedAtTheStart) {
  for (const char* option : {"--log-file=no/x", "--json-file=no/x", "--sarif-file=no/x",
                             "--write-suppressions=no/x", "--suppressions=no/x"}) {
    EXPECT_THAT([&] { start({option}); }, testing::ThrowsMessage<Error>(HasSubstr("no/x': No such file")));
  }
}

TEST_F(ReporterTest, ChildrenWriteTheirOwnDocuments) {
  start({"--xml=yes", "--xml-file=x.xml", "--log-file=log.%p"}).error(invalid_read("parent"));
  const int idle = in_child([&] { reporter_->finish(); });
  const int busy = in_child([&] {
    reporter_->error(invalid_read("child"));
    reporter_->finish();
  });
  reporter_->finish();
  EXPECT_EQ(xml_text("x.xml", "error/stack[1]/frame[2]/fn"), "parent");
  EXPECT_EQ(xml_text(fmt::format("x.xml.{}", busy), "error/stack[1]/frame[2]/fn"), "child");
  EXPECT_FALSE(std::filesystem::exists(fmt::format("x.xml.{}", idle)));
  EXPECT_TRUE(std::filesystem::exists(fmt::format("log.{}", idle)));
}

TEST_F(ReporterTest, SilentChild) {
  start({"-q", "--child-silent-after-fork=yes"});
  in_child([&] { reporter_->error(invalid_read()); });
  EXPECT_EQ(logged(), "");
}

TEST_F(ReporterTest, XmlIsCompleteAtExecAndGoesOnIfThatFails) {
  start({"--xml=yes", "--xml-file=x.xml"}).before_exec(false);
  EXPECT_EQ(xml_text("x.xml", "protocolversion"), "4");
  reporter_->exec_failed();
  reporter_->error(invalid_read());
  reporter_->finish();
  EXPECT_EQ(xml_text("x.xml", "errorcounts/pair/count"), "1");
}

TEST_F(ReporterTest, ALogThatCannotBeWrittenSaysSoOnce) {
  testing::internal::CaptureStderr();
  start({"--log-file=/dev/full"}).error(invalid_read());
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "mylna: cannot write the log: No space left on device\n");
}

TEST_F(ReporterTest, LogGoesToASocket) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const any = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener, any, size) != 0 || listen(listener, 1) != 0) GTEST_SKIP() << "no loopback interface";
  ASSERT_EQ(getsockname(listener, any, &size), 0);
  start({"-q", "--time-stamp=yes", fmt::format("--log-socket=127.0.0.1:{}", ntohs(address.sin_port))});
  log_->print(with_commas(1234567));
  const int peer = accept(listener, nullptr, nullptr);
  char text[100] = "";
  ASSERT_GT(read(peer, text, sizeof text - 1), 0);
  EXPECT_THAT(text, testing::MatchesRegex("==00:00:00:[0-9.]{6} [0-9]+== 1,234,567\n"));
  close(peer);
  close(listener);
}

TEST_F(ReporterTest, Descriptors) {
  start({"-q", "--track-fds=yes"});
  DescriptorTracker tracker(options_, *reporter_, *log_);
  const int kept = creat("kept", 0600);
  const int twice = creat("twice", 0600);
  tracker.opened(kept, program_.stack({{"open_kept"}}));
  tracker.opened(twice, program_.stack({{"open_twice"}}));
  close(twice);
  tracker.closed(twice, program_.stack({{"close_first"}}));
  tracker.misused(twice, true, {}, program_.stack({{"close_again"}}));
  tracker.misused(777, false, {}, program_.stack({{"use"}}));
  tracker.misused(kept, false, {}, program_.stack({{"read_from_write_only"}}));
  tracker.report_open();
  close(kept);
  EXPECT_EQ(reporter_->counts().errors, 3U);
  EXPECT_THAT(logged(), HasSubstr("/twice is already closed\n==1==    at 0x1030: close_again (app.c:1)\n"
                                  "==1==  Previously closed\n==1==    at 0x1020: close_first"));
  EXPECT_THAT(logged(), HasSubstr("File descriptor 777 was never created"));
  EXPECT_THAT(logged(),
              HasSubstr(fmt::format("Open file descriptor {}: {}/kept\n==1==    at 0x1000: open_kept", kept,
                                    folder_.path())));
}

}  // namespace
}  // namespace mylna::report
