#include "tools/callgrind/settings.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

namespace mylna::callgrind {
namespace {

using options::CacheShape;
using options::SystemTime;

// The number of sets must be a power of two. The ways make up for what rounding it takes away.
CacheShape host_cache(int size_name, CacheShape otherwise) {
  const long size = sysconf(size_name), ways = sysconf(size_name + 1), line = sysconf(size_name + 2);
  if (ways <= 0 || line <= 0 || size < ways * line || size > INT32_MAX) return otherwise;
  const long sets = std::bit_floor<unsigned long>(size / (ways * line));
  const long new_ways = (size / line + sets / 2) / sets;
  return {static_cast<unsigned>(sets * new_ways * line), static_cast<unsigned>(new_ways),
          static_cast<unsigned>(line)};
}

std::vector<Event> chosen_events(const options::CallgrindOptions& options, bool call_graph) {
  std::vector<Event> events{kIr};
  if (options.cache_sim && call_graph) events = {kIr, kDr, kDw, kI1mr, kD1mr, kD1mw, kILmr, kDLmr, kDLmw};
  if (options.cache_sim && !call_graph) events = {kIr, kI1mr, kILmr, kDr, kD1mr, kDLmr, kDw, kD1mw, kDLmw};
  if (options.cache_sim && options.simulate_write_back) events.insert(events.end(), {kILdmr, kDLdmr, kDLdmw});
  if (options.branch_sim) events.insert(events.end(), {kBc, kBcm, kBi, kBim});
  if (options.collect_bus) events.push_back(kGe);
  if (options.cache_sim && options.cache_use)
    events.insert(events.end(), {kAcCost1, kSpLoss1, kAcCost2, kSpLoss2});
  if (options.collect_systime != SystemTime::kNo) events.insert(events.end(), {kSysCount, kSysTime});
  if (options.collect_systime == SystemTime::kNanoseconds) events.push_back(kSysCpuTime);
  return events;
}

bool watches_functions(const options::CallgrindOptions& options) {
  return !options.collect_at_start || !options.toggle_collect.empty() || !options.dump_before.empty() ||
         !options.dump_after.empty() || !options.zero_before.empty();
}

bool has_deep_contexts(const options::CallgrindOptions& options) {
  return options.separate_callers > 0 || options.separate_recs > 2 || !options.separate_callers_of.empty() ||
         !options.separate_recs_of.empty();
}

}  // namespace

profile::Event describe(Event event, SystemTime unit) {
  constexpr std::array<const char*, kEventCount> kNames{
      "Ir",         "Dr",    "Dw",    "I1mr",  "D1mr",    "D1mw",    "ILmr",     "DLmr",
      "DLmw",       "Bc",    "Bcm",   "Bi",    "Bim",     "Ge",      "sysCount", "sysTime",
      "sysCpuTime", "ILdmr", "DLdmr", "DLdmw", "AcCost1", "SpLoss1", "AcCost2",  "SpLoss2"};
  constexpr std::array kUnits{"", "ms", "us", "ns"};
  if (event == kSysTime)
    return {kNames[event], fmt::format("sysTime (elapsed {})", kUnits[static_cast<int>(unit)])};
  return {kNames[event], event == kSysCpuTime ? "sysCpuTime (system cpu ns)" : ""};
}

Settings::Settings(const options::Options& all)
    : options(all.callgrind),
      call_graph(all.tool == "callgrind"),
      traced(options.cache_sim || options.branch_sim || options.collect_bus || options.dump_every_bb != 0),
      detailed_caches(options.cache_sim &&
                      (options.simulate_write_back || options.simulate_prefetch || options.cache_use)),
      events(chosen_events(options, call_graph)),
      width(*std::max_element(events.begin(), events.end()) + 1),
      instrumenting(options.instr_at_start),
      inline_calls(!traced && width == 1 && !watches_functions(options) && !has_deep_contexts(options)) {
  if (!options.cache_sim) return;
  i1 = options.i1.value_or(host_cache(_SC_LEVEL1_ICACHE_SIZE, {32 * kKiB, 8, 64}));
  d1 = options.d1.value_or(host_cache(_SC_LEVEL1_DCACHE_SIZE, {32 * kKiB, 8, 64}));
  ll = options.ll.value_or(
      host_cache(_SC_LEVEL3_CACHE_SIZE, host_cache(_SC_LEVEL2_CACHE_SIZE, {8 * kMiB, 16, 64})));
}

}  // namespace mylna::callgrind
