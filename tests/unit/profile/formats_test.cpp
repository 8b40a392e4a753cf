#include <cstdio>
#include <random>

#include "examples.h"
#include "profile/code_costs.h"
#include "profile/heap_sites.h"
#include "profile/writers.h"

namespace mylna::profile {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

template <class Parser>
std::string error_of(Parser parse, std::string_view text) {
  try {
    parse(text, "f");
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

// With its standard error.
std::string output_of(const std::string& command) {
  std::string text;
  FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) text += static_cast<char>(c);
  pclose(pipe);
  return text;
}

bool installed(const std::string& program) { return !output_of("command -v " + program).empty(); }

TEST(CallgrindFormat, ReadsCompressedNamesAndPositions) {
  const Profile profile = parse_callgrind(
      "positions: instr line\r\nevents: A B\r\n\r\nfl=(1) a.c\r\nfn=(1) f\r\n0x10 5 1 2\r\n+4 * 3\r\n"
      "cfn=(2) g\r\ncalls=2 +16 -3\r\n+1 +1 9\r\njcnd=1/4 -5 *\r\n* *\r\njcnd=8 2 +1 *\r\n* "
      "*\r\nfn=(2)\r\n0x24 2 9",
      "f");
  const Part& part = profile.parts.at(0);
  EXPECT_THAT(part.totals, ElementsAre(13, 2));
  EXPECT_EQ(part.calls.at(0).position, (Position{0x15, 1, 6}));
  EXPECT_EQ(part.calls.at(0).target, (Position{0x24, 1, 2}));
  EXPECT_EQ(part.calls.at(0).callee, part.self_costs.at(2).function);
  EXPECT_EQ(std::pair(part.jumps.at(0).taken, part.jumps.at(0).executed), std::pair(1L, 4L));
  EXPECT_EQ(std::pair(part.jumps.at(1).taken, part.jumps.at(1).executed), std::pair(2L, 8L));
}

TEST(CallgrindFormat, PartsMayListEventsInAnyOrder) {
  const Profile profile = parse_callgrind(
      "part: 1\nevents: A B\nfn=f\n1 1 2\npart: 2\nthread: 3\nevents: C A\nfn=f\n1 30 10\n", "f");
  EXPECT_THAT(profile.totals(), ElementsAre(11, 2, 30));
  EXPECT_EQ(profile.parts.at(1).thread, 3);
}

TEST(CallgrindFormat, ErrorsNameFileLineAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"fn=f\n1 2\n", "f:2: costs come before the 'events:' line"},
      {"events: A\nfn=(3)\n", "f:2: the name (3) is used before it is defined"},
      {"events: A\nfn=f\n1 2 3\n", "f:3: more costs than the 1 events"},
      {"events: A\nfn=f\n1 2,000\n", "f:3: a cost must be a whole number"},
      {"events: A\nfn=f\n1 99999999999999999999\n", "f:3: a number has over 64 bits"},
      {"events: A\nfn=f\ncfn=g\ncalls=1 2\n", "f:4: the file is truncated after a 'calls=' line"},
      {"events: A\nfn=f\ncalls=1 2\n1 1\n", "f:3: a 'calls=' line with no 'cfn=' line"},
      {"events: A\nwhat is this\n", "f:2: malformed line 'what is this'"},
      {"creator: callgrind-3\nevents: A\nfn=f\n1 2\n", "f:4: the 'totals:' line is missing"},
      {"creator: callgrind-3\nevents: A\nfn=f\n1 2\ntotals: 3\n", "f:5: the total of A is given as 3"},
      {"cmd: x\nevents: A\nfn=f\n1 2\n", "f:4: the 'summary:' line is missing"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(error_of(parse_callgrind, text), HasSubstr(message));
}

TEST(CallgrindFormat, EveryStyleReadsBackTheSame) {
  const Profile profiles[] = {inlining_example(), parse_callgrind(fixture("demo.callgrind"), "demo")};
  for (const Profile& profile : profiles) {
    const CallGraph expected = build_call_graph(profile);
    for (unsigned bits = 0; bits < 16; ++bits) {
      const CallgrindStyle style{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0};
      const Profile copy = parse_callgrind(callgrind_text(profile, style), "copy");
      const CallGraph graph = build_call_graph(copy);
      ASSERT_EQ(graph.nodes.size(), expected.nodes.size());
      EXPECT_EQ(graph.edges.size(), expected.edges.size());
      for (const Node& node : expected.nodes) {
        EXPECT_TRUE(std::any_of(
            graph.nodes.begin(), graph.nodes.end(),
            [&](const Node& other) {
              return std::tie(node.name, node.inlined, node.calls, node.self, node.inclusive) ==
                     std::tie(other.name, other.inlined, other.calls, other.self, other.inclusive);
            }))
            << node.name << " in style " << bits;
      }
      if (style.dump_instr) {
        EXPECT_EQ(costs_by_instruction(copy, graph).size(), costs_by_instruction(profile, expected).size());
      }
    }
  }
}

TEST(CallgrindFormat, DumpsCanBeAppended) {
  Profile profile = inlining_example();
  Part& part = profile.parts[0];
  std::string text = callgrind_text(profile, part, {}, true);
  part.number = 2;
  part.thread = 5;
  part.thread_name = "worker";
  text += callgrind_text(profile, part, {}, false);
  const Profile copy = parse_callgrind(text, "f");
  EXPECT_THAT(copy.totals(), ElementsAre(2000, 20));
  EXPECT_EQ(copy.parts.at(1).pid, 42);
  EXPECT_EQ(copy.parts.at(1).thread_name, "worker");
  EXPECT_EQ(copy.parts.at(1).command, "app second line");
}

TEST(CallgrindFormat, StaticNamesakesKeepTheirOwnInlinedCode) {
  Profile profile;
  profile.events = {{"Ir"}};
  PartBuilder builder(profile);
  for (const auto& [file, cost] : {std::pair("a.c", 10), std::pair("b.c", 200)}) {
    const std::vector<SourceFrame> frames = {{"helper", "h.h", 1}, {"init", file, 2}};
    builder.add_cost(builder.site(profile.intern_function("app", file, "init"), cost, frames), Costs{cost});
  }
  profile.parts.push_back(builder.finish());
  const Profile copy = parse_callgrind(callgrind_text(profile), "f");
  const CallGraph folded = build_call_graph(copy, {.fold_inlined = true});
  ASSERT_EQ(folded.nodes.size(), 2U);
  for (const Node& node : folded.nodes) EXPECT_EQ(node.self[0], copy.files[node.file] == "a.c" ? 10 : 200);
}

TEST(CachegrindFormat, FoldsInlinedCodeAndReadsBack) {
  const std::string text = cachegrind_text(inlining_example());
  EXPECT_THAT(text, HasSubstr("fl=b.h\nfn=main\n20 300 7\n"));
  const Profile copy = parse_profile(text, "f");
  EXPECT_EQ(copy.format, Format::kCachegrind);
  EXPECT_THAT(copy.totals(), ElementsAre(1000, 10));
}

TEST(PprofFormat, ReadsBackThreadsNotesAndOffsets) {
  const Profile profile = parse_profile(read_file(ScratchFile(samples_example()).path()), "f");
  EXPECT_THAT(profile.totals(), ElementsAre(40, 40'000'000));
  EXPECT_THAT(profile.notes, ElementsAre("Lost samples: 0"));
  const Part& part = profile.parts.at(0);
  EXPECT_EQ(std::tuple(part.pid, part.thread, part.thread_name), std::tuple(10, 11, "worker"));
  EXPECT_EQ(part.self_costs.at(0).position.address, 0x1030U);
  EXPECT_EQ(profile.object_info.at(1).build_id, "abcd");
}

TEST(PprofFormat, TruncatedCompressionIsAnError) {
  const std::string bytes = samples_example();
  const ScratchFile file(bytes.substr(0, bytes.size() / 2));
  EXPECT_THAT([&] { read_file(file.path()); }, testing::ThrowsMessage<Error>(HasSubstr("truncated")));
}

TEST(MassifFormat, ValgrindsFileIsWrittenBackUnchanged) {
  const std::string text = fixture("demo.massif");
  EXPECT_EQ(massif_text(parse_massif(text, "f")), text);
}

TEST(MassifFormat, FiguresTravelInThePeaksTree) {
  const std::string text = massif_text(heap_example());
  EXPECT_THAT(text, HasSubstr(" n0: 5 in 1 place, below massif's threshold (1.00%)\n"));
  const HeapProfile heap = parse_massif(text, "f");
  EXPECT_EQ(massif_text(heap), text);
  const std::vector<HeapSite> sites = heap_sites(heap);
  ASSERT_EQ(sites.size(), 2U);
  EXPECT_EQ(parse_heap_label(heap.labels[sites[0].label]).function, "load(char const*)");
  EXPECT_EQ(sites[0].figures.peak_bytes, 9995);
  EXPECT_EQ(sites[0].figures.unfreed_bytes, 100);
  EXPECT_EQ(sites[1].figures.short_lived_blocks, 9999);
  EXPECT_EQ(heap_timeline(heap).at(1).at(0).label, sites[0].label);
}

TEST(MassifFormat, ErrorsNameFileLineAndCause) {
  const std::string head =
      "desc: x\ncmd: y\ntime_unit: B\nsnapshot=0\ntime=0\nmem_heap_B=1\nmem_heap_extra_B=0\n";
  EXPECT_THAT(error_of(parse_massif, head), HasSubstr("f:7: the file is truncated"));
  std::string deep = head + "mem_stacks_B=0\nheap_tree=peak\n";
  EXPECT_THAT(error_of(parse_massif, deep + "n2: 1 root\n n0: 1 a\nsnapshot=1\n"),
              HasSubstr("f:12: expected 'n"));
  for (int i = 0; i < 10001; ++i) deep += "n1: 1 f\n";
  EXPECT_THAT(error_of(parse_massif, deep), HasSubstr("deeper than the limit"));
}

TEST(Consumers, CallgrindAnnotateReadsInlinedFunctions) {
  if (!installed("callgrind_annotate")) GTEST_SKIP() << "callgrind_annotate is not installed";
  const ScratchFile file(callgrind_text(inlining_example(), {.dump_instr = true}));
  const std::string output =
      output_of("callgrind_annotate --inclusive=yes --auto=no --show=Ir " + file.path());
  EXPECT_THAT(output, HasSubstr("1,000 (100.0%)  PROGRAM TOTALS"));
  EXPECT_THAT(output, HasSubstr("900 (90.00%)  b.h:inner [inlined in main]"));
  EXPECT_THAT(output, Not(HasSubstr("WARNING")));
}

TEST(Consumers, CgAnnotateReadsCachegrindsFormat) {
  if (!installed("cg_annotate")) GTEST_SKIP() << "cg_annotate is not installed";
  const ScratchFile file(cachegrind_text(inlining_example()));
  EXPECT_THAT(output_of("cg_annotate " + file.path()), testing::ContainsRegex("300 .*b.h:main"));
}

TEST(Consumers, Gprof2dotReadsInlinedFunctions) {
  if (!installed("gprof2dot")) GTEST_SKIP() << "gprof2dot is not installed";
  const ScratchFile file(callgrind_text(inlining_example(), {.dump_instr = true}));
  EXPECT_THAT(output_of("gprof2dot -f callgrind " + file.path()),
              HasSubstr("inner [inlined in main]\\n90.00%"));
}

TEST(Consumers, MsPrintHidesTheFigures) {
  if (!installed("ms_print")) GTEST_SKIP() << "ms_print is not installed";
  const std::string output = output_of("ms_print " + ScratchFile(massif_text(heap_example())).path());
  EXPECT_THAT(output, HasSubstr("(9,000B) 0x30: load(char const*) (app.cpp:12)"));
  EXPECT_THAT(output, Not(HasSubstr("mylna")));
}

TEST(Consumers, GoReadsSamples) {
  if (!installed("go")) GTEST_SKIP() << "go is not installed";
  const std::string output = output_of("go tool pprof -top " + ScratchFile(samples_example()).path());
  EXPECT_THAT(output, testing::ContainsRegex("30ms +75.00% .* step \\(inline\\)"));
}

std::string mutated(std::string text, std::mt19937& random) {
  for (unsigned edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
    const std::size_t at = random() % text.size();
    switch (random() % 6) {
      case 0: text[at] = static_cast<char>(random()); break;
      case 1: text[at] = "0123456789+-*() \n=:'"[random() % 20]; break;
      case 2: text.erase(at, random() % 30); break;
      case 3: text.insert(at, text.substr(random() % text.size(), random() % 60)); break;
      case 4: text.insert(at, "922337203685477580"); break;
      default: text.resize(std::max<std::size_t>(at, random() % text.size()));
    }
  }
  return text;
}

TEST(Parsers, DamagedFilesAreRefusedOrConsistent) {
  std::string foreign = callgrind_text(inlining_example(), {.dump_instr = true});
  foreign.replace(foreign.find("mylna"), 5, "other");  // whose totals are not checked
  const std::string seeds[] = {foreign, cachegrind_text(inlining_example()), massif_text(heap_example()),
                               read_file(ScratchFile(samples_example()).path())};
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 6000; ++round) {
    const std::string text = mutated(seeds[round % 4], random);
    try {
      if (detect_kind(text) == FileKind::kMassif) {
        const HeapProfile heap = parse_massif(text, "f");
        EXPECT_EQ(heap_timeline(heap).size(), heap.snapshots.size());
        heap_sites(heap);
      } else {
        const Profile profile = parse_profile(text, "f");
        const CallGraph graph = build_call_graph(profile, {.fold_inlined = round % 8 < 4});
        for (const CodeCost& line : costs_by_line(profile, graph))
          EXPECT_LE(line.inclusive[0], graph.nodes[line.node].inclusive[0]);
        callgrind_text(profile);
      }
      ++accepted;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("f"));
    }
  }
  EXPECT_GT(accepted, 300);
}

TEST(Parsers, NoTruncatedCallgrindFilePasses) {
  const std::string text = callgrind_text(inlining_example());
  for (std::size_t size = 0; size + 1 < text.size(); ++size) {
    EXPECT_THROW(parse_profile(text.substr(0, size), "f"), Error) << size;
  }
}

}  // namespace
}  // namespace mylna::profile
