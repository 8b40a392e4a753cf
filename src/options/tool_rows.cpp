#include "base/error.h"
#include "options/table.h"

namespace mylna::options {
namespace {

void set_leak_check(O o, V v) {
  constexpr LeakCheck kMeanings[] = {LeakCheck::kNo, LeakCheck::kSummary, LeakCheck::kFull, LeakCheck::kFull};
  o.memcheck.leak_check = kMeanings[v.word_index()];
}

void set_show_reachable(O o, V v) {
  if (v.yes()) {
    o.memcheck.show_leak_kinds = kAllLeakKinds;
  } else {
    o.memcheck.show_leak_kinds.set(LeakKind::kReachable, false);
    o.memcheck.show_leak_kinds.set(LeakKind::kIndirect, false);
  }
}

void set_ignore_ranges(O o, V v) {
  for (V part : v.parts(',')) {
    const std::vector<Value> ends = part.parts('-');
    if (ends.size() != 2 || ends[0].hex() > ends[1].hex()) throw Error("expected 0xLOW-0xHIGH");
    o.memcheck.ignore_ranges.push_back({ends[0].hex(), ends[1].hex(~0ULL - 1) + 1});
  }
}

void set_ignore_below_sp(O o, V v) {
  const std::vector<Value> ends = v.parts('-');
  if (ends.size() != 2 || ends[0].number() <= ends[1].number()) {
    throw Error("expected two distances, the larger first, such as 8192-8189");
  }
  o.memcheck.ignore_below_sp = {ends[1].number(), ends[0].number() + 1};
}

void set_system_time(O o, V v) {
  using enum SystemTime;
  constexpr SystemTime kMeanings[] = {kNo, kMilliseconds, kMilliseconds, kMicroseconds, kNanoseconds};
  o.callgrind.collect_systime = kMeanings[v.word_index()];
}

constexpr Row kMemcheckRows[] = {
    dynamic({"--leak-check=no|summary|yes|full", "summary",
             "search for leaks at exit; yes and full show each one", set_leak_check}),
    dynamic({"--leak-resolution=low|med|high", "high",
             "merge leaks whose first 2, first 4 or all frames agree",
             [](O o, V v) { o.memcheck.leak_resolution = v.choice<LeakResolution>(); }}),
    dynamic({"--show-leak-kinds=definite|indirect|possible|reachable|all|none,...", "definite,possible",
             "the kinds of leak to show", [](O o, V v) { o.memcheck.show_leak_kinds = {v.word_bits()}; }}),
    dynamic({"--errors-for-leak-kinds=definite|indirect|possible|reachable|all|none,...", "definite,possible",
             "the kinds of leak that count as errors",
             [](O o, V v) { o.memcheck.errors_for_leak_kinds = {v.word_bits()}; }}),
    dynamic({"--leak-check-heuristics=stdstring|length64|newarray|multipleinheritance|hashbrown|all|none,...",
             "all", "the interior pointers that keep a block reachable",
             [](O o, V v) { o.memcheck.heuristics = {v.word_bits()}; }}),
    dynamic({"--show-reachable=no|yes", "no", "show reachable and indirectly lost blocks too",
             set_show_reachable}),
    dynamic({"--show-possibly-lost=no|yes", "yes", "show possibly lost blocks",
             [](O o, V v) { o.memcheck.show_leak_kinds.set(LeakKind::kPossible, v.yes()); }}),
    {"--xtree-leak=no|yes", "no", "write the leaks as a Callgrind file",
     [](O o, V v) { o.memcheck.xtree_leak = v.yes(); }},
    {"--xtree-leak-file=<file>", "xtleak.kcg.%p", "the file of --xtree-leak",
     [](O o, V v) { o.memcheck.xtree_leak_file = v.file(); }},
    {"--undef-value-errors=no|yes", "yes", "report uses of uninitialised values",
     [](O o, V v) { o.memcheck.undef_value_errors = v.yes(); }},
    {"--track-origins=no|yes", "yes; no as valgrind", "say where each uninitialised value came from",
     [](O o, V v) { o.memcheck.track_origins = v.yes(); }},
    ours({"--check-bounds=no|yes", "yes",
          "check the bounds and lives of stack and global objects, and widen the heap's gaps",
          [](O o, V v) { o.memcheck.check_bounds = v.yes(); }}),
    {"--partial-loads-ok=no|yes", "yes", "allow an aligned load that is partly out of bounds",
     [](O o, V v) { o.memcheck.partial_loads_ok = v.yes(); }},
    ours({"--show-harmless-branches=no|yes", "no",
          "report a branch on undefined bits even if it decides nothing",
          [](O o, V v) { o.memcheck.show_harmless_branches = v.yes(); }}),
    {"--freelist-vol=<bytes>", "20000000", "how much freed memory is kept from reuse",
     [](O o, V v) { o.memcheck.freelist_volume = v.bytes(); }},
    {"--freelist-big-blocks=<bytes>", "1000000", "freed blocks of this size and more are reused first",
     [](O o, V v) { o.memcheck.freelist_big_blocks = v.bytes(); }},
    {"--ignore-ranges=<0xLOW-0xHIGH>,...", "", "report no access to these addresses", set_ignore_ranges},
    {"--ignore-range-below-sp=<far>-<near>", "",
     "report no access at these distances below the stack pointer", set_ignore_below_sp},
    {"--workaround-gcc296-bugs=no|yes", "no", "same as --ignore-range-below-sp=1024-1",
     [](O o, V v) {
       if (v.yes()) o.memcheck.ignore_below_sp = {1, 1025};
     }},
    {"--malloc-fill=<hex>", "", "fill new blocks with this byte",
     [](O o, V v) { o.memcheck.malloc_fill = v.hex(0xFF); }},
    {"--free-fill=<hex>", "", "fill freed blocks with this byte",
     [](O o, V v) { o.memcheck.free_fill = v.hex(0xFF); }},
    {"--keep-stacktraces=alloc|free|alloc-and-free|alloc-then-free|none", "alloc-and-free",
     "the stacks to keep for each block", [](O o, V v) { o.memcheck.keep_stacks = v.choice<KeepStacks>(); }},
    dynamic({"--show-mismatched-frees=no|yes", "yes", "report a block freed by the wrong family of functions",
             [](O o, V v) { o.memcheck.show_mismatched_frees = v.yes(); }}),
    dynamic({"--show-realloc-size-zero=no|yes", "yes", "report realloc to size 0",
             [](O o, V v) { o.memcheck.show_realloc_size_zero = v.yes(); }}),
    no_effect("--expensive-definedness-checks=no|auto|yes", "the exact rules are always used"),
};

constexpr Row kCallgrindRows[] = {
    {"--callgrind-out-file=<file>", "callgrind.out.%p", "the profile's file",
     [](O o, V v) { o.callgrind.out_file = v.file(); }},
    {"--dump-line=no|yes", "yes", "record costs by source line",
     [](O o, V v) { o.callgrind.dump_line = v.yes(); }},
    {"--dump-instr=no|yes", "no", "record costs by instruction",
     [](O o, V v) { o.callgrind.dump_instr = v.yes(); }},
    {"--compress-strings=no|yes", "yes", "write each name once",
     [](O o, V v) { o.callgrind.compress_strings = v.yes(); }},
    {"--compress-pos=no|yes", "yes", "write positions as differences",
     [](O o, V v) { o.callgrind.compress_pos = v.yes(); }},
    {"--combine-dumps=no|yes", "no", "write all dumps into one file",
     [](O o, V v) { o.callgrind.combine_dumps = v.yes(); }},
    {"--dump-every-bb=<number>", "0", "dump after each so many basic blocks; 0 never does",
     [](O o, V v) { o.callgrind.dump_every_bb = v.number(); }},
    {"--dump-before=<function>", "", "dump on entering this function",
     [](O o, V v) { o.callgrind.dump_before.push_back(v.string()); }},
    {"--dump-after=<function>", "", "dump on leaving this function",
     [](O o, V v) { o.callgrind.dump_after.push_back(v.string()); }},
    {"--zero-before=<function>", "", "zero all costs on entering this function",
     [](O o, V v) { o.callgrind.zero_before.push_back(v.string()); }},
    {"--instr-atstart=no|yes", "yes", "instrument from the start",
     [](O o, V v) { o.callgrind.instr_at_start = v.yes(); }},
    {"--collect-atstart=no|yes", "yes", "count from the start of each thread",
     [](O o, V v) { o.callgrind.collect_at_start = v.yes(); }},
    {"--toggle-collect=<function>", "",
     "toggle counting on entering and leaving this function; implies --collect-atstart=no",
     [](O o, V v) {
       o.callgrind.toggle_collect.push_back(v.string());
       o.callgrind.collect_at_start = false;
     }},
    {"--collect-jumps=no|yes", "no", "count jumps", [](O o, V v) { o.callgrind.collect_jumps = v.yes(); }},
    {"--trace-jump=no|yes", "no", "same as --collect-jumps",
     [](O o, V v) { o.callgrind.collect_jumps = v.yes(); }},
    {"--collect-bus=no|yes", "no", "count atomic instructions",
     [](O o, V v) { o.callgrind.collect_bus = v.yes(); }},
    {"--collect-systime=no|yes|msec|usec|nsec", "no", "count system calls and the time in them",
     set_system_time},
    {"--separate-threads=no|yes", "no", "write a profile for each thread",
     [](O o, V v) { o.callgrind.separate_threads = v.yes(); }},
    {"--separate-callers=<number>", "0", "tell functions apart by this many callers",
     [](O o, V v) { o.callgrind.separate_callers = v.number(0, 1'000'000); }},
    {"--separate-callers<n>=<function>", "", "tell this function apart by n callers",
     [](O o, V v) { o.callgrind.separate_callers_of.push_back(v.function_depth()); }},
    {"--separate-recs=<number>", "2", "tell this many levels of recursion apart",
     [](O o, V v) { o.callgrind.separate_recs = v.number(0, 1'000'000); }},
    {"--separate-recs<n>=<function>", "", "tell n levels of this function's recursion apart",
     [](O o, V v) { o.callgrind.separate_recs_of.push_back(v.function_depth()); }},
    {"--skip-plt=no|yes", "yes", "charge PLT stubs to their callers",
     [](O o, V v) { o.callgrind.skip_plt = v.yes(); }},
    {"--skip-direct-rec=no|yes", "yes", "leave direct recursion out of the callers of --separate-callers",
     [](O o, V v) { o.callgrind.skip_direct_rec = v.yes(); }},
    {"--fn-skip=<function>", "", "charge this function to its callers",
     [](O o, V v) { o.callgrind.fn_skip.push_back(v.string()); }},
    ours({"--inlined-functions=no|yes", "yes", "record inlined functions as functions",
          [](O o, V v) { o.callgrind.inlined_functions = v.yes(); }}),
    {"--simulate-cache=no|yes", "no", "same as --cache-sim",
     [](O o, V v) { o.callgrind.cache_sim = v.yes(); }},
    {"--simulate-wb=no|yes", "no", "count the misses that write a changed line back; implies --cache-sim",
     [](O o, V v) { o.callgrind.cache_sim |= o.callgrind.simulate_write_back = v.yes(); }},
    {"--simulate-hwpref=no|yes", "no", "simulate a prefetcher of streams; implies --cache-sim",
     [](O o, V v) { o.callgrind.cache_sim |= o.callgrind.simulate_prefetch = v.yes(); }},
    {"--cacheuse=no|yes", "no", "measure how much of each cache line is used; implies --cache-sim",
     [](O o, V v) { o.callgrind.cache_sim |= o.callgrind.cache_use = v.yes(); }},
    no_effect("--ct-verbose=<number>", "it debugs Valgrind's internals"),
    no_effect("--ct-vstart=<number>", "it debugs Valgrind's internals"),
};

constexpr Row kCachegrindRows[] = {
    {"--cachegrind-out-file=<file>", "cachegrind.out.%p", "the profile's file",
     [](O o, V v) { o.callgrind.out_file = v.file(); }},
    {"--instr-at-start=no|yes", "yes", "instrument from the start",
     [](O o, V v) { o.callgrind.instr_at_start = v.yes(); }},
};

constexpr Row kSimulationRows[] = {
    {"--cache-sim=no|yes", "no", "simulate the caches", [](O o, V v) { o.callgrind.cache_sim = v.yes(); }},
    {"--branch-sim=no|yes", "no", "simulate branch prediction",
     [](O o, V v) { o.callgrind.branch_sim = v.yes(); }},
    {"--I1=<size>,<ways>,<line>", "the host's", "the first-level instruction cache",
     [](O o, V v) { o.callgrind.i1 = v.cache(); }},
    {"--D1=<size>,<ways>,<line>", "the host's", "the first-level data cache",
     [](O o, V v) { o.callgrind.d1 = v.cache(); }},
    {"--LL=<size>,<ways>,<line>", "the host's", "the last-level cache",
     [](O o, V v) { o.callgrind.ll = v.cache(); }},
    {"--L2=<size>,<ways>,<line>", "", "same as --LL", [](O o, V v) { o.callgrind.ll = v.cache(); }},
};

constexpr Row kMassifRows[] = {
    {"--massif-out-file=<file>", "massif.out.%p", "the profile's file",
     [](O o, V v) { o.massif.out_file = v.file(); }},
    {"--heap=no|yes", "yes", "profile heap blocks", [](O o, V v) { o.massif.heap = v.yes(); }},
    {"--heap-admin=<bytes>", "8", "the allocator's overhead for each block",
     [](O o, V v) { o.massif.heap_admin = v.number(0, 1024); }},
    {"--stacks=no|yes", "no", "profile stacks too", [](O o, V v) { o.massif.stacks = v.yes(); }},
    {"--pages-as-heap=no|yes", "no", "profile mapped pages in place of heap blocks",
     [](O o, V v) { o.massif.pages_as_heap = v.yes(); }},
    {"--depth=<number>", "30", "the most frames of an allocation tree",
     [](O o, V v) { o.massif.depth = v.number(1, 500); }},
    {"--alloc-fn=<function>", "", "treat this function as an allocator",
     [](O o, V v) { o.massif.alloc_fns.push_back(v.string()); }},
    {"--ignore-fn=<function>", "", "leave out what this function allocates directly",
     [](O o, V v) { o.massif.ignore_fns.push_back(v.string()); }},
    {"--threshold=<percent>", "1.0", "merge the sites below this share",
     [](O o, V v) { o.massif.threshold_percent = v.real(100); }},
    {"--time-unit=i|ms|B", "i", "measure time in instructions, milliseconds or bytes allocated and freed",
     [](O o, V v) { o.massif.time_unit = v.choice<TimeUnit>(); }},
    {"--detailed-freq=<number>", "10", "every so many snapshots, one is detailed",
     [](O o, V v) { o.massif.detailed_freq = v.number(1, 1'000'000); }},
    {"--max-snapshots=<number>", "100", "the most snapshots to keep",
     [](O o, V v) { o.massif.max_snapshots = v.number(10, 1000); }},
    no_effect("--peak-inaccuracy=<percent>", "the recorded peak is always the true one"),
};

constexpr Row kSampleRows[] = {
    ours({"--sample-out-file=<file>", "sample.out.%p", "the profile's file, in pprof's format",
          [](O o, V v) { o.sample.out_file = v.file(); }}),
    ours({"--pid=<number>", "", "sample this running process; implies --tool=sample",
          [](O o, V v) { o.sample.pid = v.integer(1); }}),
    ours({"--clock=cpu|wall", "cpu", "sample running threads, or blocked ones too",
          [](O o, V v) { o.sample.clock = v.choice<Clock>(); }}),
    ours({"--sample-method=auto|perf|ptrace", "auto", "how stacks are taken",
          [](O o, V v) { o.sample.method = v.choice<SampleMethod>(); }}),
    ours({"--sample-rate=<number>", "", "samples a second for each thread",
          [](O o, V v) { o.sample.rate = v.number(1, 100'000); }}),
    ours({"--delay=<seconds>", "0", "start sampling after this time",
          [](O o, V v) { o.sample.delay_seconds = v.seconds(); }}),
    ours({"--duration=<seconds>", "", "stop sampling after this time",
          [](O o, V v) { o.sample.duration_seconds = v.seconds(); }}),
    ours({"--shots=<number>", "0", "print this many whole stacks, the most frequent first",
          [](O o, V v) { o.sample.shots = v.number(0, 1'000'000); }}),
};

constexpr Section kToolSections[] = {
    {"Memcheck", "memcheck", kMemcheckRows},
    {"Callgrind", "callgrind", kCallgrindRows},
    {"Cachegrind", "cachegrind", kCachegrindRows},
    {"Simulation in Callgrind and Cachegrind", "callgrind|cachegrind", kSimulationRows},
    {"Massif", "massif", kMassifRows},
    {"The sampler", "sample", kSampleRows},
};

}  // namespace

std::span<const Section> tool_sections() { return kToolSections; }

}  // namespace mylna::options
