#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "base/error.h"
#include "profile/call_graph.h"
#include "profile/files.h"
#include "profile/part_builder.h"
#include "profile/pprof_writer.h"

namespace mylna::profile {

inline std::string fixture(const std::string& name) {
  return read_file(MYLNA_TEST_DIR "/../../profile_reports/fixtures/" + name);
}

class ScratchFile {
 public:
  explicit ScratchFile(std::string_view bytes) {
    close(mkstemp(path_.data()));
    write_file(path_, bytes);
  }
  ~ScratchFile() { unlink(path_.c_str()); }
  const std::string& path() const { return path_; }

 private:
  std::string path_ = testing::TempDir() + "profile-XXXXXX";
};

inline const Node& node_named(const CallGraph& graph, std::string_view name) {
  for (const Node& node : graph.nodes) {
    if (node.name == name) return node;
  }
  throw Error("no function " + std::string(name));
}

// main inlines outer, which inlines inner, which calls leaf. The total is 1,000.
inline Profile inlining_example() {
  Profile profile;
  profile.events = {{"Ir"}, {"Dr"}};
  const FunctionId main = profile.intern_function("/bin/app", "app.c", "main");
  const FunctionId leaf = profile.intern_function("/lib/libleaf.so", "leaf.c", "leaf");
  PartBuilder builder(profile);
  using Frames = std::vector<SourceFrame>;
  const Site own = builder.site(main, 0x1000, Frames{{"main", "app.c", 5}});
  const Site outer = builder.site(main, 0x1004, Frames{{"outer", "a.h", 10}, {"main", "app.c", 6}});
  const Site inner =
      builder.site(main, 0x1008, Frames{{"inner", "b.h", 20}, {"outer", "a.h", 11}, {"main", "app.c", 6}});
  const Site entry = builder.site(leaf, 0x500, Frames{{"leaf", "leaf.c", 1}});
  builder.add_cost(inner, Costs{300, 7});
  builder.add_cost(own, Costs{1});
  builder.add_cost(outer, Costs{99});
  builder.add_cost(entry, Costs{600, 3});
  builder.add_call(inner, entry, 300, Costs{600, 3});
  builder.add_jump(inner, outer, 300, 201, true);
  profile.parts.push_back(builder.finish());
  profile.parts[0].pid = 42;
  profile.parts[0].command = "app\nsecond line";
  return profile;
}

// Thread 11 has 30 samples in main > walk > walk > step (inlined); thread 12 has 10 in main > walk.
inline std::string samples_example() {
  PprofWriter writer("cpu", 1'000'000);
  writer.add_comment("Lost samples: 0");
  const auto mapping = writer.add_mapping({0x555000, 0x556000}, 0x1000, "/bin/app", "abcd");
  using Frames = std::vector<SourceFrame>;
  const auto main = writer.add_location(mapping, 0x555010, Frames{{"main", "app.c", 3}});
  const auto walk = writer.add_location(mapping, 0x555020, Frames{{"walk", "app.c", 8}});
  const auto step = writer.add_location(mapping, 0x555030, Frames{{"step", "a.h", 2}, {"walk", "app.c", 9}});
  writer.add_sample(std::vector{step, walk, walk, main}, 30, {10, 11, "worker", "app"});
  writer.add_sample(std::vector{walk, main}, 10, {10, 12, "other", "app"});
  return writer.gzipped();
}

inline HeapProfile heap_example() {
  HeapProfile heap{.command = "app", .time_unit = "B"};
  const LabelId allocate = heap.labels.intern(heap_label({0x10, "allocate", "new_allocator.h", 137}));
  const LabelId grow =
      heap.labels.intern(heap_label({0x20, "void std::vector<int>::grow<int>(int)", "x.h", 1}));
  const LabelId load = heap.labels.intern(heap_label({0x30, "load(char const*)", "app.cpp", 12}));
  const LabelId load_again = heap.labels.intern(heap_label({0x38, "load(char const*)", "app.cpp", 12}));
  const LabelId churn = heap.labels.intern(heap_label({0x40, "churn()", "app.cpp", 30}));
  heap.stacks = {{{allocate, grow, load}, {9000, 20000, 5, 0, 100, 1}},
                 {{allocate, load_again}, {995, 995, 1}},
                 {{churn}, {5, 50000, 10000, 9999}}};
  std::vector<LiveBytes> live;
  for (const HeapStack& stack : heap.stacks) live.push_back({stack.frames, stack.figures.peak_bytes});
  heap.snapshots = {{}, {100, 10000, 24, 0, true, build_heap_tree(heap.labels, live, 1)}, {200, 100, 8}};
  return heap;
}

}  // namespace mylna::profile
