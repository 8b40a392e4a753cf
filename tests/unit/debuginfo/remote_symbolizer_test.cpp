#include "debuginfo/remote_symbolizer.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <numeric>
#include <random>

#include "base/private_fd.h"
#include "broker/channel.h"
#include "debuginfo/mapped_file.h"
#include "dwarf/dwarf_symbolizer.h"
#include "fixture.h"

namespace mylna::debuginfo {
namespace {

using broker::Broker;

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
  Broker broker({kHelper});
  RemoteSymbolizer remote({}, broker);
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
      Broker broker({helper});
      RemoteSymbolizer remote({}, broker);
      EXPECT_EQ(remote.resolve(module(), probe_).size(), 3);
      EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
      const int pid = std::stoi(contents_of(folder_ + "/pid"));
      EXPECT_NE(getsid(pid), getsid(0));
      EXPECT_THAT(contents_of("/proc/" + std::to_string(pid) + "/environ"), Not(testing::HasSubstr("PATH=")));
      EXPECT_EQ(PrivateFd::all().size(), 2);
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

TEST_F(RemoteTest, ForkedChildSharesTheBroker) {
  Broker broker({helper_after("echo >>starts")});
  RemoteSymbolizer remote({}, broker);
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
  EXPECT_EQ(contents_of(folder_ + "/starts"), "\n");
}

TEST_F(RemoteTest, AFailureCostsOnlyThatModuleItsLines) {
  ASSERT_TRUE(run("cp a.out b.out"));
  // It dies with the request unread. A broker that is dead sooner is simply started again.
  Broker broker({helper_after(
      "[ -e failed ] || { : >failed; bash -c 'until read -t 0 <&3; do sleep 0.01; done'; kill -KILL $$; }")});
  RemoteSymbolizer remote({}, broker);
  const auto frames = remote.resolve(module(), probe_);
  ASSERT_EQ(frames.size(), 1);
  EXPECT_EQ(frames[0].function, "shop::checkout(int)");
  EXPECT_EQ(remote.resolve({folder_ + "/b.out", {}, kBias}, probe_).size(), 3);
}

TEST_F(RemoteTest, SymbolsRemainIfTheBrokerIsAbsentOrSilent) {
  // It ends when the test removes the folder.
  for (const std::string& program :
       {std::string("/absent"), helper_after("while [ -e helper ]; do sleep 1; done; exit")}) {
    Broker broker({program});
    RemoteSymbolizer remote({}, broker, std::chrono::milliseconds(100));
    EXPECT_EQ(remote.resolve(module(), probe_)[0].function, "shop::checkout(int)");
  }
}

TEST_F(RemoteTest, NamesComeFromTheFileThatWasMapped) {
  Broker broker({kHelper});
  for (const std::string change : {"rm $F", "cp /bin/true new && mv new $F", "cp /bin/true $F"}) {
    for (const bool was_read : {false, true}) {
      const std::string path = folder_ + "/mapped";
      ASSERT_TRUE(run("rm -f mapped; cp a.out mapped"));
      const Module mapped{path, {}, kBias, &MappedFile::load(path, *ElfImage::open(path))};
      RemoteSymbolizer remote({}, broker);
      if (was_read) remote.data_symbol(mapped, probe_);
      mapped.file->unload();
      ASSERT_TRUE(run("F=mapped; " + change));
      EXPECT_EQ(remote.resolve(mapped, probe_).size(), 3) << change;
    }
  }
}

TEST_F(RemoteTest, AFileThatWasOverwrittenWhileLoadedGivesNoNames) {
  Module mapped = module();
  mapped.file = &MappedFile::load(mapped.path, *ElfImage::open(mapped.path));
  ASSERT_TRUE(run("g++ -g -O0 -no-pie \"$S\" -o other && cat other >a.out"));
  Broker broker({kHelper});
  EXPECT_EQ(RemoteSymbolizer({}, broker).resolve(mapped, probe_),
            (std::vector<Frame>{{probe_, mapped.path}}));
}

TEST_F(RemoteTest, BrokerOpensOnlyOutputs) {
  Broker broker({.program = kHelper, .output_prefixes = {folder_ + "/out"}});
  ASSERT_TRUE(run("mkdir out.d"));
  for (const std::string name : {"out.1", "other", "out.d/../other"}) {
    PrivateFd connection, file;
    ASSERT_TRUE(broker.connect(mylna::broker::Service::kCreateOutput, folder_ + '/' + name, connection));
    EXPECT_EQ(file.adopt(mylna::broker::Channel(connection).receive_packet()->descriptor), name == "out.1")
        << name;
  }
}

TEST_F(RemoteTest, DamagedDwarfStillNamesTheFunction) {
  const std::string clean = contents_of(module().path);
  const auto image = ElfImage::open(module().path);
  const std::array sections{".debug_info", ".debug_abbrev", ".debug_line", ".debug_rnglists", ".debug_str"};
  Broker broker({kHelper});
  RemoteSymbolizer remote({}, broker, std::chrono::seconds(5));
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
