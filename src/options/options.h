#pragma once

#include <any>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "options/file_pattern.h"

// What the user asked for. The enumerators stand in the order of the words in the option's row.
namespace mylna::options {

enum class Action { kRun, kHelp, kHelpDebug, kHelpDynamic, kVersion };
enum class Cpu { kHost, kV2, kV3 };
enum class Vgdb { kNo, kYes, kFull };
enum class StopEvent { kStartup, kExit, kAbnormalExit, kInternalFailure };
enum class TrackFds { kNo, kYes, kAll, kBad };
enum class ModifyFds { kNo, kYes, kHigh };  // kYes spares descriptors 0 to 2
enum class ErrorList { kNo, kYes, kAll };
enum class GenSuppressions { kNo, kAsk, kAll };
enum class When { kNo, kYes, kAuto };
enum class XtreeMemory { kNone, kAllocs, kFull };
enum class LeakCheck { kNo, kSummary, kFull };
enum class LeakResolution { kLow, kMedium, kHigh };  // 2, 4 or all frames tell two leaks apart
enum class LeakKind { kDefinite, kIndirect, kPossible, kReachable };
enum class Heuristic { kStdString, kLength64, kNewArray, kMultipleInheritance, kHashbrown };
enum class KeepStacks { kAlloc, kFree, kAllocAndFree, kAllocThenFree, kNone };
enum class SystemTime { kNo, kMilliseconds, kMicroseconds, kNanoseconds };
enum class TimeUnit { kInstructions, kMilliseconds, kBytes };
enum class Clock { kCpu, kWall };
enum class SampleMethod { kAuto, kPerf, kPtrace };

template <class Enum>
struct Set {
  unsigned bits = 0;

  template <class... Members>
  static constexpr Set of(Members... members) {
    return {(0U | ... | (1U << static_cast<unsigned>(members)))};
  }
  constexpr bool has(Enum member) const { return (bits & of(member).bits) != 0; }
  constexpr void set(Enum member, bool present) {
    bits = present ? bits | of(member).bits : bits & ~of(member).bits;
  }
  constexpr bool operator==(const Set&) const = default;
};
using LeakKinds = Set<LeakKind>;
inline constexpr LeakKinds kAllLeakKinds{0xF};

struct Destination {
  enum class Kind { kNone, kFd, kFile, kSocket };
  Kind kind = Kind::kNone;
  int fd = -1;
  FilePattern file;
  std::uint32_t ipv4 = 0;  // host byte order
  std::uint16_t port = 0;
};

struct MemcheckOptions {
  LeakCheck leak_check = LeakCheck::kSummary;
  LeakResolution leak_resolution = LeakResolution::kHigh;
  LeakKinds show_leak_kinds = LeakKinds::of(LeakKind::kDefinite, LeakKind::kPossible);
  LeakKinds errors_for_leak_kinds = LeakKinds::of(LeakKind::kDefinite, LeakKind::kPossible);
  Set<Heuristic> heuristics{0x1F};
  bool xtree_leak = false;
  FilePattern xtree_leak_file{"xtleak.kcg.%p"};
  bool undef_value_errors = true;
  bool track_origins = false;
  bool check_bounds = true;
  bool partial_loads_ok = true;
  bool show_harmless_branches = false;
  std::uint64_t freelist_volume = 20'000'000;
  std::uint64_t freelist_big_blocks = 1'000'000;
  std::vector<Range> ignore_ranges;
  Range ignore_below_sp;  // of distances below the stack pointer
  std::optional<std::uint8_t> malloc_fill;
  std::optional<std::uint8_t> free_fill;
  KeepStacks keep_stacks = KeepStacks::kAllocAndFree;
  bool show_mismatched_frees = true;
  bool show_realloc_size_zero = true;
};

struct CacheShape {
  unsigned size = 0;
  unsigned ways = 0;
  unsigned line_size = 0;
};

struct FunctionDepth {
  std::string pattern;
  unsigned depth = 0;
};

// For Cachegrind too. Function names are patterns for wildcard_match() of text.h.
struct CallgrindOptions {
  FilePattern out_file{"callgrind.out.%p"};
  bool dump_line = true;
  bool dump_instr = false;
  bool compress_strings = true;
  bool compress_pos = true;
  bool combine_dumps = false;
  std::uint64_t dump_every_bb = 0;
  std::vector<std::string> dump_before;
  std::vector<std::string> dump_after;
  std::vector<std::string> zero_before;
  bool instr_at_start = true;
  bool collect_at_start = true;  // --toggle-collect turns it off
  std::vector<std::string> toggle_collect;
  bool collect_jumps = false;
  bool collect_bus = false;
  SystemTime collect_systime = SystemTime::kNo;
  bool separate_threads = false;
  unsigned separate_callers = 0;
  unsigned separate_recs = 2;
  std::vector<FunctionDepth> separate_callers_of;
  std::vector<FunctionDepth> separate_recs_of;
  bool skip_plt = true;
  bool skip_direct_rec = true;
  std::vector<std::string> fn_skip;
  bool inlined_functions = true;
  bool branch_sim = false;
  bool cache_sim = false;
  bool simulate_write_back = false;  // these three count only with cache_sim
  bool simulate_prefetch = false;
  bool cache_use = false;
  std::optional<CacheShape> i1;  // absent: the host's
  std::optional<CacheShape> d1;
  std::optional<CacheShape> ll;
};

struct MassifOptions {
  FilePattern out_file{"massif.out.%p"};
  bool heap = true;
  unsigned heap_admin = 8;
  bool stacks = false;
  bool pages_as_heap = false;
  unsigned depth = 30;
  std::vector<std::string> alloc_fns;
  std::vector<std::string> ignore_fns;
  double threshold_percent = 1.0;
  TimeUnit time_unit = TimeUnit::kInstructions;
  unsigned detailed_freq = 10;
  unsigned max_snapshots = 100;
};

struct SampleOptions {
  FilePattern out_file{"sample.out.%p"};
  int pid = 0;  // to attach to, in place of a command
  Clock clock = Clock::kCpu;
  SampleMethod method = SampleMethod::kAuto;
  unsigned rate = 0;  // samples a second; 0 leaves it to the sampler
  double delay_seconds = 0;
  double duration_seconds = 0;  // 0: until the program ends
  unsigned shots = 0;
};

struct Options {
  Action action = Action::kRun;
  std::string tool = "memcheck";
  std::vector<std::string> command;    // the guest's argv
  std::vector<std::string> arguments;  // every option as given, those of files and the environment first
  bool traced_child = false;           // started by --trace-children
  bool called_as_valgrind = false;     // which keeps Valgrind's defaults
  int first_pid = 0;                   // of the first process of the run
  unsigned earlier_reports = 0;        // programs of this process that left findings before an exec
  std::string first_directory;         // where that process started

  // The process.
  bool trace_children = false;
  bool follows_own_exec = false;  // --strict follows the first process, unless --trace-children=no is given
  bool is_wrapper = false;        // then: the program is a shell that runs a script
  std::vector<std::string> trace_children_skip;
  std::vector<std::string> trace_children_skip_by_arg;
  TrackFds track_fds = TrackFds::kNo;
  ModifyFds modify_fds = ModifyFds::kNo;
  Cpu cpu = Cpu::kHost;
  std::uint64_t main_stacksize = 0;  // 0: follow `ulimit -s`
  bool run_libc_freeres = true;
  bool run_cxx_freeres = true;
  struct RequiredSymbol {
    std::string soname;  // both are patterns
    std::string symbol;
  };
  std::vector<RequiredSymbol> required_symbols;

  // Translations that are kept between runs.
  bool translation_cache = true;
  std::string translation_cache_dir;  // empty if there is no place for it
  std::uint64_t translation_cache_bytes = kGiB;

  // The log.
  int verbosity = 1;  // -q makes it 0
  Destination log{Destination::Kind::kFd, 2};
  bool time_stamp = false;
  bool child_silent_after_fork = false;
  When progress = When::kAuto;     // -q and TERM=dumb turn kAuto into kNo
  unsigned progress_interval = 0;  // seconds; 0 is never
  When pretty = When::kAuto;
  When color = When::kAuto;  // NO_COLOR and TERM=dumb turn kAuto into kNo

  // Errors.
  bool xml = false;
  Destination xml_destination;
  unsigned xml_protocol = 4;
  std::string xml_user_comment;
  FilePattern json_file;
  FilePattern sarif_file;
  bool error_limit = true;
  bool exit_on_first_error = false;
  int error_exitcode = 0;
  bool strict = false;
  std::string error_begin_marker;
  std::string error_end_marker;
  ErrorList show_error_list = ErrorList::kNo;

  // Stacks.
  bool demangle = true;
  unsigned num_callers = 12;
  bool sym_offsets = false;
  bool show_below_main = false;
  bool read_inline_info = true;
  bool read_var_info = false;
  unsigned merge_recursive_frames = 0;
  std::vector<std::string> fullpath_after;
  std::string extra_debuginfo_path;

  // Suppressions.
  bool default_suppressions = true;
  std::vector<std::string> suppression_files;
  GenSuppressions gen_suppressions = GenSuppressions::kNo;
  int input_fd = 0;
  FilePattern write_suppressions;
  bool show_unused_suppressions = false;

  // The heap.
  unsigned alignment = 16;
  unsigned redzone_size = 16;
  bool realloc_zero_bytes_frees = true;
  std::string
      malloc_soname;  // a pattern; if there is one, no other allocator but the C library's is replaced
  bool trace_malloc = false;
  XtreeMemory xtree_memory = XtreeMemory::kNone;
  FilePattern xtree_memory_file{"xtmemory.kcg.%p"};
  bool xtree_compress_strings = true;

  // The debugger.
  Vgdb vgdb = Vgdb::kYes;
  std::uint64_t vgdb_error = 999'999'999;
  Set<StopEvent> vgdb_stop_at;
  std::string vgdb_prefix;  // empty: the default
  bool vgdb_shadow_registers = false;
  bool gdb = false;  // implies a vgdb_error of 1, unless one is given

  // Looking into mylna itself.
  bool stats = false;
  bool trace_syscalls = false;
  bool fast_blocks = true;
  std::uint64_t chaos_seed = 0;
  unsigned max_block_instructions = 0;  // 0: the translator's own limit
  std::vector<Address> dump_blocks;
  std::vector<std::string> disabled_passes;
  bool verify_regions = false;
  std::uint64_t simple_regions_from = UINT64_MAX;
  bool perf_map = false;
  std::uint64_t code_cache_size = 0;  // 0: the translator's own size

  MemcheckOptions memcheck;
  CallgrindOptions callgrind;
  MassifOptions massif;
  SampleOptions sample;

  // For a tool that brings its own flags: the file that it writes, and a struct of its own for the rest.
  FilePattern tool_file;
  std::any tool_settings;
  template <class Settings>
  Settings& of_tool() {
    if (!tool_settings.has_value()) tool_settings = Settings();
    return std::any_cast<Settings&>(tool_settings);
  }
};

}  // namespace mylna::options
