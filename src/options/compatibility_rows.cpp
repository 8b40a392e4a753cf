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
    no_effect("--allow-mismatched-debuginfo=no|yes", "a debug file must match its object"),
    no_effect("--dsymutil=no|yes", "there are no dSYM bundles on Linux"),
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
    no_effect("--kernel-variant=<variant>,...", "it is for Android and BProc kernels"),
    no_effect("--unw-stack-scan-thresh=<number>", "it is for 32-bit ARM"),
    no_effect("--unw-stack-scan-frames=<number>", "it is for 32-bit ARM"),
    no_effect("--resync-filter=no|yes|verbose", "it is for macOS"),
    no_effect("-d", kInternals),
    no_effect("--sanity-level=<number>", kInternals),
    no_effect("--trace-flags=<bits>", kInternals),
    no_effect("--profile-flags=<bits>", kInternals),
    no_effect("--profile-interval=<number>", kInternals),
    no_effect("--trace-notbelow=<number>", kInternals),
    no_effect("--trace-notabove=<number>", kInternals),
    no_effect("--trace-signals=no|yes", kInternals),
    no_effect("--trace-symtab=no|yes", kInternals),
    no_effect("--trace-symtab-patt=<pattern>", kInternals),
    no_effect("--trace-cfi=no|yes", kInternals),
    no_effect("--debug-dump=syms|line|frames", kInternals),
    no_effect("--trace-redir=no|yes", kInternals),
    no_effect("--trace-sched=no|yes", kInternals),
    no_effect("--profile-heap=no|yes", kInternals),
    no_effect("--core-redzone-size=<bytes>", kInternals),
    no_effect("--wait-for-gdb=no|yes", kInternals),
    no_effect("--dump-error=<number>", kInternals),
    no_effect("--vex-iropt-verbosity=<number>", kInternals),
    no_effect("--vex-iropt-level=<number>", kInternals),
    no_effect("--vex-iropt-unroll-thresh=<number>", kInternals),
    no_effect("--vex-iropt-fold-expr=no|yes", kInternals),
    no_effect("--vex-regalloc-version=<number>", kInternals),
};

constexpr Row kRefusedRows[] = {
    refused("--debuginfo-server", "it needs Valgrind's own server; use --extra-debuginfo-path"),
};

constexpr Section kCompatibilitySections[] = {
    {"Accepted, with no meaning here", kEveryTool, kNoEffectRows, true},
    {"Refused", kEveryTool, kRefusedRows, true},
};

}  // namespace

std::span<const Section> compatibility_sections() { return kCompatibilitySections; }

}  // namespace mylna::options
