#include "debuginfo/remote_symbolizer.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <numeric>
#include <random>

#include "base/private_fd.h"
#include "dwarf/dwarf_symbolizer.h"
#include "fixture.h"

namespace mylna::debuginfo {
namespace {

class RemoteTest : public ProgramTest {
 protected:
  void SetUp() override { build("g++"); }

  // A helper that runs `script` first.
  std::string helper_after(const std::string& script) {
    std::ofstream(folder_ + "/helper") << "#!/bin/sh\ncd '" << folder_ << "'\n"
                                       << script << "\nexec '" << kHelper << "' \"$@\"\n";
    run("chmod +x helper");
    return folder_ + "/helper";
  }
};

TEST_F(RemoteTest, AnswersAsTheLocalSymbolizerDoes) {
  RemoteSymbolizer remote({}, {kHelper});
  dwarf::DwarfSymbolizer local;
  std::vector<Address> pcs(10000);
  std::iota(pcs.begin(), pcs.end(), probe_ - 5000);
  EXPECT_EQ(remote.resolve_all(module(), pcs), local.resolve_all(module(), pcs));
  EXPECT_EQ(remote.resolve(module(), probe_).size(), 3);
  EXPECT_EQ(remote.data_symbol(module(), kBias + value_of(module().path, "table") + 4)->offset, 4);
  EXPECT_FALSE(remote.data_symbol(module(), 1));
  EXPECT_EQ(remote.resolve({"/absent"}, 5), (std::vector<Frame>{{5, "/absent"}}));
}

TEST_F(RemoteTest, HelperIsInvisible) {
  const std::string helper = helper_after("echo $$ >pid");
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  for (const int subreaper : {1, 0}) {
    prctl(PR_SET_CHILD_SUBREAPER, subreaper);
    sigprocmask(SIG_BLOCK, &child_signal, nullptr);
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
    {
      RemoteSymbolizer remote({}, {helper});
      EXPECT_EQ(remote.resolve(module(), probe_).size(), 3);
      EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
      const int pid = std::stoi(contents_of(folder_ + "/pid"));
      EXPECT_NE(getsid(pid), getsid(0));
      EXPECT_THAT(contents_of("/proc/" + std::to_string(pid) + "/environ"), Not(testing::HasSubstr("PATH=")));
      EXPECT_EQ(PrivateFd::all().size(), 1);
      close(ends[1]);
      char byte = 0;
      EXPECT_EQ(read(ends[0], &byte, 1), 0);
      close(ends[0]);
    }
    sigset_t pending;
    sigpending(&pending);
    EXPECT_FALSE(sigismember(&pending, SIGCHLD));
    sigprocmask(SIG_UNBLOCK, &child_signal, nullptr);
  }
}

TEST_F(RemoteTest, ForkedChildHasItsOwnHelper) {
  RemoteSymbolizer remote({}, {helper_after("echo >>starts")});
  remote.resolve(module(), probe_ - 1);
  const pid_t child = fork();
  if (child == 0) {
    remote.after_fork();
    _exit(static_cast<int>(remote.resolve(module(), probe_).size()));
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 3);
  EXPECT_EQ(remote.resolve(module(), probe_).size(), 3);
  EXPECT_EQ(contents_of(folder_ + "/starts"), "\n\n");
}

TEST_F(RemoteTest, AFailureCostsOnlyThatModuleItsLines) {
  ASSERT_TRUE(run("cp a.out b.out"));
  for (const std::string failure : {"kill -KILL $$", "exec sleep 100", "echo not an answer >&3; exit"}) {
    run("rm -f failed");
    const std::string helper = helper_after("[ -e failed ] || { : >failed; " + failure + "; }");
    const bool hangs = failure.starts_with("exec sleep");
    RemoteSymbolizer remote({}, {helper, std::chrono::seconds(hangs ? 8 : 60)});
    const auto frames = remote.resolve(module(), probe_);
    ASSERT_EQ(frames.size(), 1) << failure;
    EXPECT_EQ(frames[0].function, "shop::checkout(int)");
    EXPECT_EQ(remote.resolve({folder_ + "/b.out", {}, kBias}, probe_).size(), 3) << failure;
  }
  EXPECT_EQ(RemoteSymbolizer({}, {"/absent"}).resolve(module(), probe_)[0].function, "shop::checkout(int)");
}

TEST_F(RemoteTest, DamagedDwarfStillNamesTheFunction) {
  const std::string clean = contents_of(module().path);
  const auto image = ElfImage::open(module().path);
  const std::array sections{".debug_info", ".debug_abbrev", ".debug_line", ".debug_rnglists", ".debug_str"};
  RemoteSymbolizer remote({}, {kHelper, std::chrono::seconds(5)});
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    std::string bytes = clean;
    const Elf64_Shdr* section = image->find_section(sections.at(round % sections.size()));
    for (int i = 0; i < 4; ++i)
      bytes[section->sh_offset + random() % section->sh_size] = static_cast<char>(random());
    const std::string path = folder_ + "/damaged" + std::to_string(round);
    std::ofstream(path) << bytes;
    ASSERT_EQ(remote.resolve({path, {}, kBias}, probe_).back().function, "shop::checkout(int)");
  }
}

}  // namespace
}  // namespace mylna::debuginfo
