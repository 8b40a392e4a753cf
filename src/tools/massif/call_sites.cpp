#include "tools/massif/call_sites.h"

#include <algorithm>

#include "base/arena.h"
#include "base/text.h"
#include "profile/heap_profile.h"
#include "report/frames.h"
#include "toolkit/heap/allocator_functions.h"

namespace mylna::massif {
namespace {

// The most frames of allocators on top of a stack that are looked past.
unsigned allocator_frames(const options::MassifOptions& options) {
  constexpr unsigned kOperators = 2, kForWildcards = 8;
  return kOperators + (options.alloc_fns.empty() ? 0 : kForWildcards + options.alloc_fns.size());
}

// A pattern may leave out the parameters of a C++ function, and the compiler's suffix of a clone.
bool is_named(const debuginfo::Frame& frame, const std::vector<std::string>& patterns) {
  const std::string_view function = frame.function;
  const std::string_view symbol = frame.linkage_name;
  return !function.empty() && std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    return wildcard_match(pattern, function.substr(0, function.find(" [clone"))) ||
           wildcard_match(pattern + "(*", function) ||
           wildcard_match(pattern, symbol.substr(0, symbol.find_first_of(".@")));
  });
}

// A program's own operator new, say.
bool is_standard_allocator(const debuginfo::Frame& frame) {
  const auto functions = toolkit::allocator_functions();
  return std::any_of(functions.begin(), functions.end(), [&](const toolkit::AllocatorFunction& function) {
    return function.symbol == frame.linkage_name;
  });
}

}  // namespace

CallSites::CallSites(tool::Process& process, const toolkit::CallContexts& contexts)
    : process_(process), contexts_(contexts) {
  if (!process.options.massif.ignore_fns.empty())
    verdicts_ = reinterpret_cast<std::atomic<Verdict>*>(reserve_memory(toolkit::CallContexts::kMaxNodes));
}

unsigned CallSites::frames_to_record(const options::MassifOptions& options) {
  return options.depth + allocator_frames(options);
}

CallSite CallSites::describe(std::span<const debuginfo::Frame> frames) const {
  const options::Options& options = process_.options;
  CallSite site;
  for (const debuginfo::Frame& each : frames) {
    report::Frame frame{each};
    frame.below_main = report::is_start_up(frame.linkage_name);
    site.labels.push_back(profile::heap_label({frame.pc, report::shown_name(frame, options),
                                               frame.file.empty() ? "" : report::shown_file(frame, options),
                                               static_cast<std::uint32_t>(frame.line), frame.object}));
    site.outermost = !options.show_below_main && (frame.below_main || frame.linkage_name == "main");
    site.named |= !frame.function.empty();
    site.ignored |= is_named(frame, options.massif.ignore_fns);
    if (is_named(frame, options.massif.alloc_fns) || is_standard_allocator(frame))
      site.allocators = site.labels.size();
  }
  return site;
}

[[gnu::noinline]] void CallSites::resolve(std::vector<Address> pcs) {
  const std::lock_guard lock(mutex_);
  std::erase_if(pcs, [this](Address pc) { return known_.contains(pc); });
  std::sort(pcs.begin(), pcs.end());
  for (std::span<const Address> rest = pcs; !rest.empty();) {
    const auto module = process_.modules.find(rest.front());
    const auto end =
        module ? std::lower_bound(rest.begin(), rest.end(), module->range.end) : rest.begin() + 1;
    const std::span<const Address> batch(rest.begin(), end);
    rest = rest.subspan(batch.size());
    const auto keep = [&](std::size_t index, std::span<const debuginfo::Frame> frames) {
      known_[batch[index]] = describe(frames);
    };
    const debuginfo::Frame unknown{.pc = batch.front()};
    module ? process_.symbolizer.resolve_each(*module, batch, keep) : keep(0, {&unknown, 1});
  }
}

const CallSite& CallSites::at(Address pc) {
  const std::lock_guard lock(mutex_);
  if (const auto found = known_.find(pc); found != known_.end()) return found->second;
  resolve({pc});
  return known_[pc];
}

toolkit::StackId CallSites::past_allocators(toolkit::StackId stack) {
  for (unsigned left = allocator_frames(process_.options.massif); left > 0 && stack != 0; --left) {
    const CallSite& site = at(contexts_.top(stack));
    if (!site.is_allocator() || site.outermost) break;
    stack = contexts_.callers(stack);
  }
  return stack;
}

// Kept out of the allocator's flattened hot path.
[[gnu::noinline]] bool CallSites::look_up_verdict(toolkit::StackId stack) {
  std::atomic<Verdict>& verdict = verdicts_[stack];
  if (verdict == Verdict::kUnknown) {
    toolkit::StackId caller = past_allocators(stack);
    // What a stripped library's inner functions allocate belongs to the first that has a name.
    for (unsigned left = process_.options.massif.depth;
         --left > 0 && caller != 0 && !at(contexts_.top(caller)).named;)
      caller = contexts_.callers(caller);
    verdict = caller != 0 && at(contexts_.top(caller)).ignored ? Verdict::kIgnored : Verdict::kCounted;
  }
  return verdict == Verdict::kIgnored;
}

}  // namespace mylna::massif
