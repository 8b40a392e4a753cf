// The two names of the tool, and their flags.

#include "base/error.h"
#include "tool/registry.h"
#include "tools/helgrind/helgrind.h"
#include "tools/helgrind/settings.h"

namespace mylna::helgrind {
namespace {

using options::no_effect;
using options::O;
using options::refused;
using options::Row;
using options::V;

void check_stacks(O o, V v) { o.of_tool<Settings>().checks_stacks = v.yes(); }
void check_signallers(O o, V v) { o.of_tool<Settings>().checks_signallers = v.yes(); }
void refuse_unless_off(O /*o*/, V v) {
  if (!v.is("no")) throw Error("only 'no' is supported");
}

constexpr Row kCommonRows[] = {
    {"--free-is-write=no|yes", "yes", "freeing a block races with other threads' accesses to it",
     [](O o, V v) { o.of_tool<Settings>().free_is_write = v.yes(); }},
    {"--track-lockorders=no|yes", "yes", "report locks that are taken in orders that could deadlock",
     [](O o, V v) { o.of_tool<Settings>().tracks_lock_order = v.yes(); }},
    {"--history-backtrace-size=<number>", "16",
     "the frames kept of an earlier access, if more than --num-callers",
     [](O o, V v) { o.of_tool<Settings>().history_frames = v.number(2, 500); }},
    no_effect("--ignore-thread-creation=no|yes", "the C library's own accesses are never checked"),
};

constexpr Row kHelgrindRows[] = {
    {"--history-level=none|approx|full", "full", "show a race's earlier access; approx is as exact as full",
     [](O o, V v) { o.of_tool<Settings>().shows_history = !v.is("none"); }},
    {"--check-stack-refs=no|yes", "yes", "report races on threads' stacks", check_stacks},
    {"--check-cond-signal-mutex=no|yes", "no", "report a condition that is signalled without its mutex",
     check_signallers},
    {"--track-destroy=no", "no", "locks that are never destroyed are not listed, so yes and all are refused",
     refuse_unless_off},
    no_effect("--conflict-cache-size=<number>", "an access's stack is kept as long as the access"),
    no_effect("--delta-stacktrace=no|yes", "stacks are never unwound"),
};

constexpr std::string_view kNoTraces = "events are not traced; use gdb with --vgdb-error";
constexpr std::string_view kNoSegments = "accesses are kept one by one, and not in segments";

constexpr Row kDrdRows[] = {
    {"--check-stack-var=no|yes", "yes", "report races on threads' stacks", check_stacks},
    {"--report-signal-unlocked=no|yes", "no", "report a condition that is signalled without its mutex",
     check_signallers},
    {"--show-confl-seg=no|yes", "yes", "show a race's earlier access",
     [](O o, V v) { o.of_tool<Settings>().shows_history = v.yes(); }},
    no_effect("--first-race-only=no|yes", "all races on one variable are one error already"),
    no_effect("--join-list-vol=<number>", "every thread's record is kept"),
    no_effect("--segment-merging=no|yes", kNoSegments),
    no_effect("--segment-merging-interval=<number>", kNoSegments),
    refused("--exclusive-threshold=<milliseconds>", "how long locks are held is not measured"),
    refused("--shared-threshold=<milliseconds>", "how long locks are held is not measured"),
    {"--show-stack-usage=no", "no", "yes is refused; use --tool=massif --stacks=yes", refuse_unless_off},
    refused("--ptrace-addr=<address>", kNoTraces),
    refused("--trace-addr=<address>", kNoTraces),
    {"--trace-alloc=no", "no", "yes is refused; use --trace-malloc", refuse_unless_off},
    {"--trace-barrier=no", "no", kNoTraces, refuse_unless_off},
    {"--trace-cond=no", "no", kNoTraces, refuse_unless_off},
    {"--trace-fork-join=no", "no", kNoTraces, refuse_unless_off},
    {"--trace-hb=no", "no", kNoTraces, refuse_unless_off},
    {"--trace-mutex=no", "no", kNoTraces, refuse_unless_off},
    {"--trace-rwlock=no", "no", kNoTraces, refuse_unless_off},
    {"--trace-semaphore=no", "no", kNoTraces, refuse_unless_off},
};

}  // namespace

void register_tool() {
  tool::add({.info = {"helgrind", "Helgrind, a thread error detector", true},
             .make = make_tool,
             .replaces_malloc = true,
             .flags = {.sections = {{"Helgrind and DRD", "helgrind|drd", kCommonRows},
                                    {"Helgrind", "helgrind", kHelgrindRows}}}});
  tool::add({.info = {"drd", "drd, a thread error detector", true},
             .make = make_tool,
             .replaces_malloc = true,
             .flags = {.sections = {{"DRD", "drd", kDrdRows}}}});
}

}  // namespace mylna::helgrind
