#include <map>
#include <random>

#include "examples.h"
#include "profile/code_costs.h"
#include "profile/diff.h"
#include "profile/heap_sites.h"

namespace mylna::profile {
namespace {

TEST(CallGraph, InlinedFunctionsHaveCallersAndFoldBack) {
  const Profile profile = inlining_example();
  const CallGraph graph = build_call_graph(profile);
  const Node& outer = node_named(graph, "outer");
  EXPECT_TRUE(outer.inlined);
  EXPECT_EQ(std::tuple(outer.self[0], outer.inclusive[0], outer.calls), std::tuple(99, 999, 99));
  EXPECT_EQ(graph.nodes[graph.edges[outer.callers.at(0)].caller].name, "main");

  const CallGraph folded = build_call_graph(profile, {.fold_inlined = true});
  const Node& main = node_named(folded, "main");
  EXPECT_EQ(std::tuple(main.self[0], main.inclusive[0], main.calls), std::tuple(400, 1000, 0));
  EXPECT_EQ(folded.edges.size(), 1U);
}

TEST(CallGraph, AFunctionWithLinesFromTwoFilesIsOneNode) {
  Profile profile;
  profile.events = {{"Ir"}};
  PartBuilder builder(profile);
  const FunctionId main = profile.intern_function("app", "app.cpp", "main");
  Address address = 0;
  for (const char* file : {"app.cpp", "list.h", "list.h"}) {
    builder.add_cost(builder.site(main, ++address,
                                  std::vector<SourceFrame>{{"List::push", file, 1}, {"main", "app.cpp", 2}}),
                     Costs{5});
  }
  profile.parts.push_back(builder.finish());
  const CallGraph graph = build_call_graph(profile);
  EXPECT_EQ(node_named(graph, "List::push").self[0], 15);
  EXPECT_EQ(profile.files[node_named(graph, "List::push").file], "list.h");
}

TEST(CallGraph, TheLoaderIsOneNodeAndMakesNoCycle) {
  const Profile profile = parse_callgrind(
      "events: Ir\nob=/lib64/ld-linux-x86-64.so.2\nfn=start\n1 10\ncob=app\ncfn=main\ncalls=1 1\n1 108\n"
      "fn=resolve\n1 5\nfn=__tls_get_addr\n1 3\nob=app\nfn=main\n1 100\n"
      "cob=/lib64/ld-linux-x86-64.so.2\ncfn=resolve\ncalls=1 1\n1 5\n",
      "f");
  const CallGraph graph = build_call_graph(profile);
  EXPECT_EQ(graph.nodes.size(), 3U);
  EXPECT_EQ(graph.nodes.at(graph.loader).inclusive[0], 15);
  EXPECT_TRUE(graph.cycles.empty());
  EXPECT_EQ(build_call_graph(profile, {.fold_loader = false}).nodes.size(), 4U);
}

// Runs a random program of recursive calls, recording it as Callgrind would, beside the true costs.
class RandomRun {
 public:
  RandomRun(unsigned seed, bool separate_recursion) : random_(seed), separate_recursion_(separate_recursion) {
    profile.events = {{"Ir"}};
    profile.parts.emplace_back();
    run(enter("main"), "main", 0);
  }

  Profile profile;
  std::map<std::string, Cost> true_inclusive;

 private:
  FunctionId enter(const std::string& name) {
    const bool nested = active_[name]++ > 0;
    return profile.intern_function("app", "a.c", nested && separate_recursion_ ? name + "'2" : name);
  }

  Cost run(FunctionId id, const std::string& name, int depth) {
    Part& part = profile.parts[0];
    Cost cost = static_cast<Cost>(1 + random_() % 9);
    part.add_self_cost(id, {}, Costs{cost});
    for (unsigned calls = depth < 6 ? random_() % 4 : 0; calls > 0; --calls) {
      const std::string callee_name(1, static_cast<char>('a' + random_() % 6));
      const FunctionId callee = enter(callee_name);
      const Cost callee_cost = run(callee, callee_name, depth + 1);
      part.calls.push_back({id, callee, {}, {}, 1, part.pool.add(Costs{callee_cost})});
      cost += callee_cost;
    }
    if (--active_[name] == 0) true_inclusive[name] += cost;
    return cost;
  }

  std::mt19937 random_;
  bool separate_recursion_;
  std::map<std::string, int> active_;
};

TEST(CallGraph, InclusiveCostsAreExactOrMarkedAsBounds) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    const RandomRun run(seed, seed % 2 == 0);
    const CallGraph graph = build_call_graph(run.profile);
    for (const Node& node : graph.nodes) {
      const Cost truth = run.true_inclusive.at(std::string(node.name));
      EXPECT_GE(node.inclusive[0], truth) << seed;
      EXPECT_LE(node.inclusive[0], node.inclusive_is_bound ? graph.totals[0] : truth) << seed;
    }
    for (const Edge& edge : graph.edges) EXPECT_LE(edge.inclusive[0], graph.totals[0]);
  }
}

TEST(CallGraph, ALongCycleNeedsNoDeepStack) {
  constexpr FunctionId kLength = 50'000;
  Profile profile;
  profile.events = {{"Ir"}};
  Part& part = profile.parts.emplace_back();
  for (FunctionId id = 0; id < kLength; ++id) {
    part.add_self_cost(profile.intern_function("app", "a.c", std::to_string(id)), {}, Costs{1});
    part.calls.push_back({id, (id + 1) % kLength});
  }
  EXPECT_EQ(build_call_graph(profile).cycles.at(0).members.size(), kLength);
}

TEST(Samples, RecursionCountsOncePerStack) {
  const Profile profile = parse_pprof(read_file(ScratchFile(samples_example()).path()), "f");
  const CallGraph graph = build_call_graph(profile);
  EXPECT_EQ(node_named(graph, "walk").inclusive[0], 40);
  EXPECT_EQ(node_named(graph, "step").self[0], 30);
  std::map<std::uint32_t, Cost> on_stack;
  for (const CodeCost& line : costs_by_line(profile, graph)) on_stack[line.position.line] = line.inclusive[0];
  EXPECT_EQ(on_stack, (std::map<std::uint32_t, Cost>{{2, 30}, {3, 40}, {8, 40}, {9, 30}}));
  EXPECT_EQ(build_call_graph(profile, {.parts = {false, true}}).totals[0], 10);
}

TEST(Merge, MatchesEventsAndFunctionsByName) {
  Profile sum = parse_callgrind("events: Dr X\nob=/bin/app\nfl=app.c\nfn=main\n1 5 6\n", "f");
  merge(sum, inlining_example());
  EXPECT_EQ(sum.totals(), (Costs{15, 6, 1000}));
  EXPECT_EQ(node_named(build_call_graph(sum, {.fold_inlined = true}), "main").self, (Costs{12, 6, 400}));
  EXPECT_THROW(merge(sum, parse_callgrind("events: Other\n", "f")), Error);
}

TEST(Diff, MatchesAcrossFoldersButKeepsNamesakesApart) {
  const Profile a = parse_callgrind(
      "events: Ir\nob=/old/a\nfl=/old/x.c\nfn=init\n1 1\nfn=gone\n1 2\nfl=/old/y.c\nfn=init\n1 3\n", "a");
  const Profile b = parse_callgrind(
      "events: Ir\nob=/new/b\nfl=/new/y.c\nfn=init\n1 3\nfl=/new/x.c\nfn=init\n1 1\nfn=added\n1 4\n", "b");
  std::vector<std::pair<NodeId, NodeId>> pairs;
  for (const NodePair pair : match_nodes(a, build_call_graph(a), b, build_call_graph(b)))
    pairs.emplace_back(pair.first, pair.second);
  EXPECT_EQ(pairs, (decltype(pairs){{0, 1}, {1, kNone}, {2, 0}, {kNone, 2}}));
}

TEST(HeapSites, TellsLibrariesFromTheUsersCode) {
  for (const char* label : {"0x1: allocate (new_allocator.h:137)", "0x1: operator()<int> (functional:10)",
                            "0x1: strdup (strdup.c:42)", "0x1: int* std::allocate<int>(long) (in /bin/app)",
                            "0x1: ??? (in /usr/lib/libz.so.1)",
                            "0x1: <alloc::vec::Vec<T> as core::clone::Clone>::clone (mod.rs:2)"}) {
    EXPECT_TRUE(is_library_frame(parse_heap_label(label))) << label;
  }
  for (const char* label : {"0x1: std::vector<int, std::allocator<int> > load(int) (a.cpp:3)",
                            "0x1: core::load(int) (a.cpp:3)", "0x1: alloc::Pool::get() (in /bin/app)",
                            "0x1: allocate (pool.c:9)", "0x1: main (in /home/me/app (copy)/app)"}) {
    EXPECT_FALSE(is_library_frame(parse_heap_label(label))) << label;
  }
}

}  // namespace
}  // namespace mylna::profile
