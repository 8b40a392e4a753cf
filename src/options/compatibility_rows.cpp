#include "options/table.h"

namespace mylna::options {
namespace {

constexpr std::string_view kParallel = "threads run in parallel, scheduled by the kernel";
constexpr std::string_view kExactRegisters = "registers are always exact";
constexpr std::string_view kOwnCache = "the code cache is sized by --code-cache-size";
constexpr std::string_view kOwnBlocks = "blocks are sized by --max-block-instructions";
constexpr std::string_view kInternals = "it debugs Valgrind's internals";

constexpr Row kNoEffectRows[] = {
    no_effect("--smc-check=none|stack|all|all-non-file", "changed code is always noticed"),
    no_effect("--keep-debuginfo=no|yes", "unloaded libraries always keep their names and lines"),
    no_effect("--read-var-info=no|yes", "addresses are described by block, symbol or stack"),
    no_effect("--enable-debuginfod=no|yes", "debug information is read from local files only"),
    no_effect("--allow-mismatched-debuginfo=no|yes", "a debug file must match its object"),
    no_effect("--dsymutil=no|yes", "there are no dSYM bundles on Linux"),
    no_effect("--soname-synonyms=<synonyms>", "allocators are found by their symbols, in any object"),
    no_effect("--fair-sched=no|yes|try", kParallel),
    no_effect("--scheduling-quantum=<number>", kParallel),
    no_effect("--max-stackframe=<bytes>",
              "frames may have any size; a switch of stacks is told by the instruction"),
    no_effect("--max-threads=<number>", "there is no cap on threads"),
    no_effect("--max-guard-pages=<number>", "there is no cap on guard pages"),
    no_effect("--sim-hints=<hint>,...", "system calls go to the kernel as they are"),
    no_effect("--vgdb-poll=<number>", "the debugger's arrival needs no polling"),
    no_effect("--show-emwarns=no|yes", "instructions run on the CPU, so nothing is approximated"),
    no_effect("--sigill-diagnostics=no|yes", "only an instruction that the CPU lacks is illegal"),
    no_effect("--aspace-minaddr=<address>", "the address layout is fixed"),
    no_effect("--valgrind-stacksize=<bytes>", "the runtime sizes its own stacks"),
    no_effect("--num-transtab-sectors=<number>", kOwnCache),
    no_effect("--avg-transtab-entry-size=<number>", kOwnCache),
    no_effect("--vex-guest-max-insns=<number>", kOwnBlocks),
    no_effect("--vex-guest-chase=no|yes", kOwnBlocks),
    no_effect("--vex-iropt-register-updates=<mode>", kExactRegisters),
    no_effect("--px-default=<mode>", kExactRegisters),
    no_effect("--px-file-backed=<mode>", kExactRegisters),
};

constexpr Row kRefusedRows[] = {
    refused("--kernel-variant", "it is for Android and BProc kernels"),
    refused("--unw-stack-scan-thresh", "it is for 32-bit ARM"),
    refused("--unw-stack-scan-frames", "it is for 32-bit ARM"),
    refused("--resync-filter", "it is for macOS"),
    refused("--debuginfo-server", "it needs Valgrind's own server; use --extra-debuginfo-path"),
    refused("-d", kInternals),
    refused("--sanity-level", kInternals),
    refused("--trace-flags", kInternals),
    refused("--profile-flags", kInternals),
    refused("--profile-interval", kInternals),
    refused("--trace-notbelow", kInternals),
    refused("--trace-notabove", kInternals),
    refused("--trace-signals", kInternals),
    refused("--trace-symtab", kInternals),
    refused("--trace-symtab-patt", kInternals),
    refused("--trace-cfi", kInternals),
    refused("--debug-dump", kInternals),
    refused("--trace-redir", kInternals),
    refused("--trace-sched", kInternals),
    refused("--trace-malloc", kInternals),
    refused("--profile-heap", kInternals),
    refused("--core-redzone-size", kInternals),
    refused("--wait-for-gdb", kInternals),
    refused("--progress-interval", kInternals),
    refused("--dump-error", kInternals),
    refused("--vex-iropt-verbosity", kInternals),
    refused("--vex-iropt-level", kInternals),
    refused("--vex-iropt-unroll-thresh", kInternals),
    refused("--vex-iropt-fold-expr", kInternals),
    refused("--vex-regalloc-version", kInternals),
};

constexpr Section kCompatibilitySections[] = {
    {"Accepted, with no meaning here", kEveryTool, kNoEffectRows, true},
    {"Refused", kEveryTool, kRefusedRows, true},
};

}  // namespace

std::span<const Section> compatibility_sections() { return kCompatibilitySections; }

}  // namespace mylna::options
