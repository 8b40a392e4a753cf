#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "options/table.h"

namespace mylna::options {
namespace {

void set_tool(O o, V v) {
  const std::vector<std::string_view> names = split(v.words, '|');
  const bool is_ours = std::ranges::any_of(names, [&](std::string_view name) { return v.is(name); });
  for (const std::string_view other : {"dhat", "lackey", "exp-bbv", "exp-sgcheck"}) {
    if (!is_ours && v.is(other)) throw Error(fmt::format("mylna has no {} tool; it has {}", other, v.words));
  }
  o.tool = names[v.word_index()];
}

void set_strict(O o, V v) {
  o.strict = v.yes();
  if (!o.strict) return;
  if (o.error_exitcode == 0) o.error_exitcode = 1;
  o.memcheck.leak_check = LeakCheck::kFull;
  o.memcheck.errors_for_leak_kinds = LeakKinds::of(LeakKind::kDefinite);
}

void set_markers(O o, V v) {
  const std::size_t comma = v.text.find(',');
  o.error_begin_marker = v.text.substr(0, comma);
  o.error_end_marker = comma == std::string_view::npos ? "" : v.text.substr(comma + 1);
}

void set_alignment(O o, V v) {
  o.alignment = v.number(16, kPageSize);
  if (!std::has_single_bit(o.alignment)) throw Error("expected a power of two");
}

void set_required_symbol(O o, V v) {
  const std::vector<Value> parts = v.parts(v.text.empty() ? ':' : v.text[0]);
  if (parts.size() != 3) throw Error("expected :library:symbol");
  o.required_symbols.push_back({parts[1].string(), parts[2].string()});
}

void set_traced_child(O o, V v) {
  const std::size_t colon = v.text.find(':');
  if (colon == std::string_view::npos) throw Error("expected PID:DIRECTORY");
  o.traced_child = true;
  o.first_pid = Value{v.text.substr(0, colon)}.integer();
  o.first_directory = v.text.substr(colon + 1);
}

constexpr Row kBasicRows[] = {
    {"--help", "", "show the options of the chosen tool", [](O o, V) { o.action = Action::kHelp; }},
    {"-h", "", "same as --help", [](O o, V) { o.action = Action::kHelp; }},
    {"--help-debug", "", "show the debugging options too", [](O o, V) { o.action = Action::kHelpDebug; }},
    {"--help-dyn-options", "", "list the options that can change while the program runs",
     [](O o, V) { o.action = Action::kHelpDynamic; }},
    {"--version", "", "show the version", [](O o, V) { o.action = Action::kVersion; }},
    dynamic({"--quiet", "", "print errors only", [](O o, V) { --o.verbosity; }}),
    dynamic({"-q", "", "same as --quiet", [](O o, V) { --o.verbosity; }}),
    dynamic({"--verbose", "", "print more, the list of errors included", [](O o, V) { ++o.verbosity; }}),
    dynamic({"-v", "", "same as --verbose", [](O o, V) { ++o.verbosity; }}),
    {"--command-line-only=no|yes", "no", "read neither .valgrindrc files nor VALGRIND_OPTS",
     [](O, V v) { v.yes(); }},
};

constexpr Row kProcessRows[] = {
    dynamic({"--trace-children=no|yes", "no", "follow exec into the programs that the program starts",
             [](O o, V v) { o.trace_children = v.yes(); }}),
    {"--trace-children-skip=<pattern>,...", "", "do not follow into programs with these paths",
     [](O o, V v) { o.trace_children_skip = v.list(); }},
    {"--trace-children-skip-by-arg=<pattern>,...", "", "do not follow into programs with such an argument",
     [](O o, V v) { o.trace_children_skip_by_arg = v.list(); }},
    {"--track-fds=no|yes|all|bad", "no",
     "report misused and unclosed descriptors; all adds inherited ones, bad reports misuse only",
     [](O o, V v) { o.track_fds = v.choice<TrackFds>(); }},
    {"--modify-fds=no|yes|high", "no",
     "hand out the highest free descriptor, so that numbers are not reused; yes spares 0, 1 and 2",
     [](O o, V v) { o.modify_fds = v.choice<ModifyFds>(); }},
    ours({"--cpu=host|x86-64-v2|x86-64-v3", "host", "the CPU features that the program is shown",
          [](O o, V v) { o.cpu = v.choice<Cpu>(); }}),
    ours({"--translation-cache=no|yes", "yes", "keep translated code on disk for the program's next run",
          [](O o, V v) { o.translation_cache = v.yes(); }}),
    ours({"--translation-cache-dir=<folder>", "~/.cache/mylna", "where; the default follows XDG_CACHE_HOME",
          [](O o, V v) { o.translation_cache_dir = v.text; }}),
    ours({"--translation-cache-size=<bytes>", "1073741824", "the most that this folder may hold",
          [](O o, V v) { o.translation_cache_bytes = v.bytes(); }}),
    {"--main-stacksize=<bytes>", "ulimit -s", "the size of the main thread's stack",
     [](O o, V v) { o.main_stacksize = v.bytes(); }},
    {"--run-libc-freeres=no|yes", "yes", "let glibc free its own memory at exit",
     [](O o, V v) { o.run_libc_freeres = v.yes(); }},
    {"--run-cxx-freeres=no|yes", "yes", "let libstdc++ free its own memory at exit",
     [](O o, V v) { o.run_cxx_freeres = v.yes(); }},
    {"--require-text-symbol=<:library:symbol>", "",
     "stop if such a library is loaded and lacks such a function", set_required_symbol},
};

constexpr Row kLogRows[] = {
    {"--log-fd=<number>", "2", "write the log to this descriptor", [](O o, V v) { o.log = v.to_fd(); }},
    {"--log-file=<file>", "", "write the log to this file", [](O o, V v) { o.log = v.to_file(); }},
    {"--log-socket=<address:port>", "", "send the log to this TCP listener",
     [](O o, V v) { o.log = v.to_socket(); }},
    dynamic({"--time-stamp=no|yes", "no", "start each line with the time since start-up",
             [](O o, V v) { o.time_stamp = v.yes(); }}),
    dynamic({"--child-silent-after-fork=no|yes", "no", "print nothing for a child between fork and exec",
             [](O o, V v) { o.child_silent_after_fork = v.yes(); }}),
    ours({"--pretty[=no|yes|auto]", "auto",
          "show source lines, fold library frames and shorten templates; auto does so on a terminal",
          [](O o, V v) { o.pretty = v.choice<When>(); }}),
    ours({"--color[=no|yes|auto]", "auto",
          "colour pretty reports; auto does so on a terminal, unless NO_COLOR is set",
          [](O o, V v) { o.color = v.choice<When>(); }}),
    ours({"--progress[=no|yes|auto]", "auto",
          "keep a line of progress on the terminal; auto does so unless -q is given or other programs may "
          "write there",
          [](O o, V v) { o.progress = v.choice<When>(); }}),
    {"--progress-interval=<seconds>", "0", "write the progress to the log this often; 0 is never",
     [](O o, V v) { o.progress_interval = v.integer(0); }},
    {"--xml=no|yes", "no", "write errors as XML in place of text", [](O o, V v) { o.xml = v.yes(); }},
    {"--xml-fd=<number>", "", "write the XML to this descriptor",
     [](O o, V v) { o.xml_destination = v.to_fd(); }},
    {"--xml-file=<file>", "", "write the XML to this file",
     [](O o, V v) { o.xml_destination = v.to_file(); }},
    {"--xml-socket=<address:port>", "", "send the XML to this TCP listener",
     [](O o, V v) { o.xml_destination = v.to_socket(); }},
    ours({"--xml-protocol=4|6", "4", "the version that the XML declares; --track-fds makes the default 6",
          [](O o, V v) { o.xml_protocol = v.choice<unsigned>() == 0 ? 4 : 6; }}),
    {"--xml-user-comment=<text>", "", "put this comment into the XML",
     [](O o, V v) { o.xml_user_comment = v.text; }},
    ours({"--json-file=<file>", "", "also write the errors to this file as JSON",
          [](O o, V v) { o.json_file = v.file(); }}),
    ours({"--sarif-file=<file>", "", "also write the errors to this file as SARIF 2.1.0",
          [](O o, V v) { o.sarif_file = v.file(); }}),
};

constexpr Row kErrorRows[] = {
    ours({"--strict[=no|yes]", "no",
          "fail on any error or definite leak of any checked process, and follow wrapper scripts; implies "
          "--error-exitcode=1 --leak-check=full --errors-for-leak-kinds=definite",
          set_strict}),
    {"--error-exitcode=<number>", "0", "exit with this status if there were errors; 0 keeps the program's",
     [](O o, V v) { o.error_exitcode = v.integer(-255); }},
    {"--exit-on-first-error=no|yes", "no", "exit at the first error, with the status of --error-exitcode",
     [](O o, V v) { o.exit_on_first_error = v.yes(); }},
    {"--error-limit=no|yes", "yes", "stop reporting after 1,000 different errors or 10,000,000 in all",
     [](O o, V v) { o.error_limit = v.yes(); }},
    dynamic(
        {"--error-markers=<begin>,<end>", "", "print these lines before and after each error", set_markers}),
    dynamic({"--show-error-list=no|yes|all", "no",
             "list the errors and used suppressions at exit; all adds the suppressed errors",
             [](O o, V v) { o.show_error_list = v.choice<ErrorList>(); }}),
    dynamic({"-s", "", "same as --show-error-list=yes", [](O o, V) { o.show_error_list = ErrorList::kYes; }}),
    {"--num-callers=<number>", "12", "the most frames of a stack, up to 500",
     [](O o, V v) { o.num_callers = v.number(1, 500); }},
    {"--demangle=no|yes", "yes", "show C++, Rust and Ada names as in the source",
     [](O o, V v) { o.demangle = v.yes(); }},
    dynamic({"--sym-offsets=no|yes", "no", "show each frame's offset in its function, as name+offset",
             [](O o, V v) { o.sym_offsets = v.yes(); }}),
    dynamic({"--show-below-main=no|yes", "no", "show the frames that called main",
             [](O o, V v) { o.show_below_main = v.yes(); }}),
    {"--read-inline-info=no|yes", "yes", "show inlined calls as frames",
     [](O o, V v) { o.read_inline_info = v.yes(); }},
    {"--read-var-info=no|yes", "yes; no as valgrind", "name the variables and members that errors are about",
     [](O o, V v) { o.read_var_info = v.yes(); }},
    dynamic({"--merge-recursive-frames=<number>", "0",
             "show a recursive cycle of up to this many frames once",
             [](O o, V v) { o.merge_recursive_frames = v.number(0, 500); }}),
    {"--fullpath-after=<text>", "",
     "show source paths from behind this text, or whole if it is empty; may be repeated",
     [](O o, V v) { o.fullpath_after.emplace_back(v.text); }},
    {"--enable-debuginfod=no|yes", "yes", "ask the servers of DEBUGINFOD_URLS for missing debug information",
     [](O /*o*/, V v) { v.yes(); }},  // see cli/broker_environment.h
    {"--extra-debuginfo-path=<directory>", "", "look for separate debug files here too",
     [](O o, V v) { o.extra_debuginfo_path = v.path(); }},
};

constexpr Row kSuppressionRows[] = {
    dynamic({"--suppressions=<file>", "", "hide the errors that this file describes; may be repeated",
             [](O o, V v) { o.suppression_files.push_back(v.path()); }}),
    {"--default-suppressions=no|yes", "yes", "hide what language runtimes do on purpose or keep for life",
     [](O o, V v) { o.default_suppressions = v.yes(); }},
    {"--gen-suppressions=no|yes|all", "no", "print a suppression after each error; yes asks first",
     [](O o, V v) { o.gen_suppressions = v.choice<GenSuppressions>(); }},
    {"--input-fd=<number>", "0", "where --gen-suppressions=yes reads its answers",
     [](O o, V v) { o.input_fd = v.integer(); }},
    ours({"--write-suppressions=<file>", "", "add a short suppression for each error to this file",
          [](O o, V v) { o.write_suppressions = v.file(); }}),
    ours({"--show-unused-suppressions[=no|yes]", "no", "list at exit the entries that matched nothing",
          [](O o, V v) { o.show_unused_suppressions = v.yes(); }}),
};

// Synonyms for other libraries than the allocator are for wrappers, which do without.
void set_synonyms(O o, V v) {
  for (const std::string& synonym : v.list()) {
    const std::size_t equals = synonym.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == synonym.size())
      throw Error("expected names with patterns, such as somalloc=libtcmalloc*");
    if (synonym.starts_with("somalloc=")) o.malloc_soname = synonym.substr(equals + 1);
  }
}

constexpr Row kHeapRows[] = {
    {"--alignment=<bytes>", "16", "the least alignment of heap blocks", set_alignment},
    {"--redzone-size=<bytes>", "16", "the least gap before and after each heap block",
     [](O o, V v) { o.redzone_size = v.number(0, kPageSize); }},
    {"--soname-synonyms=<synonyms>", "",
     "with somalloc=PATTERN, replace no allocator but the C library's and those of matching sonames "
     "(NONE is the program; nouserintercepts matches none)",
     set_synonyms},
    {"--trace-malloc=no|yes", "no", "log each call of the allocator",
     [](O o, V v) { o.trace_malloc = v.yes(); }},
    {"--realloc-zero-bytes-frees=no|yes", "yes", "realloc to size 0 frees the block and returns null",
     [](O o, V v) { o.realloc_zero_bytes_frees = v.yes(); }},
    {"--xtree-memory=none|allocs|full", "none",
     "under Memcheck or Massif, write the blocks that are live at exit as a Callgrind file; full adds all "
     "that was allocated and freed",
     [](O o, V v) { o.xtree_memory = v.choice<XtreeMemory>(); }},
    {"--xtree-memory-file=<file>", "xtmemory.kcg.%p",
     "the file of --xtree-memory; one that ends in .ms has Massif's format",
     [](O o, V v) { o.xtree_memory_file = v.file(); }},
    {"--xtree-compress-strings=no|yes", "yes", "write each name once in such files",
     [](O o, V v) { o.xtree_compress_strings = v.yes(); }},
};

constexpr Row kDebuggerRows[] = {
    ours({"--gdb[=no|yes]", "no", "open gdb at the first error, in this terminal",
          [](O o, V v) { o.gdb = v.yes(); }}),
    dynamic({"--vgdb=no|yes|full", "yes", "let gdb attach with 'target remote | vgdb'",
             [](O o, V v) { o.vgdb = v.choice<Vgdb>(); }}),
    dynamic({"--vgdb-error=<number>", "999999999",
             "wait for gdb from this error on; 0 waits before the program starts",
             [](O o, V v) { o.vgdb_error = v.number(); }}),
    dynamic({"--vgdb-stop-at=startup|exit|abexit|valgrindabexit|all|none,...", "none",
             "wait for gdb at these events", [](O o, V v) { o.vgdb_stop_at = {v.word_bits()}; }}),
    {"--vgdb-prefix=<file>", "", "a name that vgdb must be given too; no file is made",
     [](O o, V v) { o.vgdb_prefix = v.path(); }},
    {"--vgdb-shadow-registers=no|yes", "no", "show gdb the undefined bits of registers, as $raxs1 or $xmm0s1",
     [](O o, V v) { o.vgdb_shadow_registers = v.yes(); }},
    dynamic({"--stats[=no|yes]", "no", "say at exit where mylna's own time went",
             [](O o, V v) { o.stats = v.yes(); }}),
};

constexpr Row kInternalRows[] = {
    dynamic({"--trace-syscalls=no|yes", "no", "print each system call",
             [](O o, V v) { o.trace_syscalls = v.yes(); }}),
    ours({"--fast-blocks=no|yes", "yes", "use the fast version of a block while its registers are defined",
          [](O o, V v) { o.fast_blocks = v.yes(); }}),
    ours({"--chaos=<seed>", "", "delay threads and empty the code cache at random, to test mylna itself",
          [](O o, V v) { o.chaos_seed = v.number(1); }}),
    ours({"--max-block-instructions=<number>", "", "end each translated block after this many instructions",
          [](O o, V v) { o.max_block_instructions = v.number(1, 10'000); }}),
    ours({"--disable-passes=<name>,...", "", "leave out these passes over the instrumentation, or all",
          [](O o, V v) {
            for (V part : v.parts(',')) o.disabled_passes.emplace_back(part.text);
          }}),
    ours({"--verify-regions=no|yes", "no",
          "check the instrumentation of each region, and again after each pass",
          [](O o, V v) { o.verify_regions = v.yes(); }}),
    ours({"--simple-regions-from=<number>", "",
          "after so many regions, print the last, and translate single instructions with no pass",
          [](O o, V v) { o.simple_regions_from = v.number(0); }}),
    ours({"--dump-blocks=<address>,...", "",
          "print the instrumentation after each pass, and the emitted code, of the blocks at these "
          "hexadecimal addresses",
          [](O o, V v) {
            for (V part : v.parts(',')) o.dump_blocks.push_back(part.hex());
          }}),
    ours({"--perf-map[=no|yes]", "no", "name the code cache's blocks for perf",
          [](O o, V v) { o.perf_map = v.yes(); }}),
    ours({"--code-cache-size=<bytes>", "", "the size at which the code cache is recycled",
          [](O o, V v) { o.code_cache_size = v.bytes(64 * kKiB); }}),
    ours({"--traced-child=<pid>:<directory>", "",
          "passed on by --trace-children: the first process and where it started", set_traced_child}),
};

// Which tools there are is known only once they have registered.
std::span<const Row> basic_rows() {
  static const std::string form = fmt::format("--tool={}", fmt::join(tool_names(), "|"));
  static const std::vector<Row> rows = [] {
    std::vector<Row> all{{form, "memcheck", "the tool to run", set_tool}};
    all.insert(all.end(), std::begin(kBasicRows), std::end(kBasicRows));
    return all;
  }();
  return rows;
}

}  // namespace

std::span<const Section> core_sections() {
  static const Section sections[] = {
      {"Basic options", kEveryTool, basic_rows()},
      {"The program", kEveryTool, kProcessRows},
      {"Output", kEveryTool, kLogRows},
      {"Errors and stacks", kEveryTool, kErrorRows},
      {"Suppressions", kEveryTool, kSuppressionRows},
      {"The heap", kEveryTool, kHeapRows},
      {"Debugger and statistics", kEveryTool, kDebuggerRows},
      {"Debugging mylna", kEveryTool, kInternalRows, true},
  };
  return sections;
}

}  // namespace mylna::options
