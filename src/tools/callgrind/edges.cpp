// How a Recorder finds the edge and the context for a call.

#include <algorithm>

#include "base/error.h"
#include "tools/callgrind/recorder.h"

namespace mylna::callgrind {
namespace {

// A function's further contexts are counted with its first.
constexpr std::size_t kMaxPlanes = 32768;

std::uint64_t context_key(const Function& function, unsigned level, std::uint64_t callers) {
  return mix(mix(address_of(&function), level), callers);
}

}  // namespace

Function& Recorder::function_at(Address pc) {
  const bool current = known_removals_ == shared_.code.removals();
  if (const auto known = functions_.find(pc); current && known != functions_.end()) return *known->second;
  thread_->save_extended_state();
  if (!current) {
    known_removals_ = shared_.code.removals();
    functions_.clear();
  }
  return *(functions_[pc] = &shared_.code.function_at(pc));
}

template <class Visitor>
void Recorder::for_each_caller(const Function& callee, Visitor&& visit) {
  const Function* last = &callee;
  unsigned left = callee.callers;
  // Bounds the walk through a deep recursion that is left out of the chain.
  constexpr int kLongestRepetition = 64;
  int repetitions = 0;
  for (const Activation* each = area().top; left > 0 && each->edge->callee != nullptr; --each) {
    const Edge& edge = *each->edge;
    if (edge.kind == Edge::Kind::kSkipped) continue;
    if (edge.callee->function != last || !settings_.options.skip_direct_rec) {
      visit(*(last = edge.callee->function));
      --left;
      repetitions = 0;
    } else if (++repetitions == kLongestRepetition && last->callers >= left) {
      for (const Function* caller :
           std::span(edge.callee->callers).first(std::min<std::size_t>(left, edge.callee->callers.size())))
        visit(*caller);
      return;
    }
  }
}

Edge& Recorder::find_edge(const CallSite* site, Function& callee, Address target) {
  const Edge& below = *area().top->edge;
  EdgeKey key{site, &callee};
  key.kind = site == nullptr ? Edge::Kind::kRoot : callee.skipped ? Edge::Kind::kSkipped : Edge::Kind::kCall;
  key.depth = std::min<Count>(planes_.front()[callee.active], std::max(callee.levels - 1, 1U));
  if (site != nullptr && below.kind == Edge::Kind::kSkipped) {
    key.site = below.site;
    key.caller_plane = below.caller_plane;
    key.through_skipped = true;
  } else if (site != nullptr) {
    key.caller_plane = current_plane(*site->function);
  }
  for_each_caller(callee,
                  [&](const Function& caller) { key.callers = mix(key.callers, address_of(&caller)); });
  const auto known = edges_.find(key);
  return known != edges_.end() ? *known->second : make_edge(key, callee, target);
}

Edge& Recorder::allocate_edge() {
  const std::size_t words = offsetof(Edge, inclusive) / sizeof(Count) + settings_.width;
  Edge& edge = *reinterpret_cast<Edge*>(records_.make_array<Count>(words));
  edge.kind = Edge::Kind::kRoot;
  edge.plane = planes_.front();
  edge.active = &unused_active_;
  return edge;
}

Edge& Recorder::make_edge(const EdgeKey& key, Function& callee, Address target) {
  guest::Thread::current()->save_extended_state();
  Edge& edge = allocate_edge();
  const bool skipped = key.kind == Edge::Kind::kSkipped;
  edge.site = key.site;
  edge.callee = skipped ? &context_in(callee, 0)
                        : &find_context(callee, std::min(key.depth, callee.levels - 1), key.callers);
  edge.target = target;
  edge.caller_plane = key.caller_plane;
  edge.kind = key.kind;
  edge.through_skipped = key.through_skipped;
  edge.outermost = key.depth == 0;
  edge.plane = skipped ? discarded_ : planes_[edge.callee->plane];
  edge.plane_after = planes_[key.caller_plane];
  edge.active = planes_.front() + callee.active;
  if (edge.callee->plane != 0 && settings_.inline_calls && !callee.retranslated) {
    callee.has_contexts = true;
    shared_.process.translations->reinstrument(callee.range);
    callee.retranslated = true;
  }
  edge_list_.push_back(&edge);
  return *(edges_[key] = &edge);
}

const Context& Recorder::context_in(Function& function, std::uint32_t plane) {
  std::vector<const Context*>& known = contexts_by_plane_[&function];
  if (known.empty()) known.push_back(&(contexts_[context_key(function, 0, 0)] = {&function}));
  return *known[plane < known.size() ? plane : 0];
}

const Context& Recorder::find_context(Function& function, unsigned level, std::uint64_t callers) {
  const Context& first = context_in(function, 0);
  const std::uint64_t key = context_key(function, level, callers);
  if (const auto known = contexts_.find(key); known != contexts_.end()) return known->second;
  std::vector<const Context*>& others = contexts_by_plane_[&function];
  if (others.size() == planes_.size() && !add_plane()) return first;
  Context& context = contexts_[key] = {&function, level, {}, static_cast<std::uint32_t>(others.size())};
  for_each_caller(function, [&](const Function& caller) { context.callers.push_back(&caller); });
  others.push_back(&context);
  return context;
}

bool Recorder::add_plane() {
  if (planes_.size() == kMaxPlanes) return false;
  try {
    planes_.push_back(reinterpret_cast<Count*>(reserve_memory(kPlaneBytes)));
  } catch (const Error&) {
    return false;
  }
  return true;
}

// Lets the site's inline code take the edge from now on.
void Recorder::cache_edge(const CallSite& site, Address target, Edge& edge) {
  Count* slots = planes_[edge.caller_plane] + site.slot;
  const int which = edge.outermost ? 0 : 1;
  if (site.target != 0) {
    if (target == site.target) slots[which] = address_of(&edge);
    return;
  }
  Count& head = slots[target >> kRouteShift & (site.buckets - 1)];
  thread_->save_extended_state();
  const std::lock_guard lock(routes_mutex_);
  Route* route = nullptr;
  for (Route* each = pointer_to<Route>(head); each != nullptr; each = each->next) {
    if (each->target == target || (each->target == kNoTarget && route == nullptr)) route = each;
  }
  if (route == nullptr) {
    route = routes_.emplace_back(records_.make(Route{kNoTarget, pointer_to<Route>(head)}));
    head = address_of(route);
  }
  if (route->target != target) *route = {target, route->next, edge.active};
  route->edges[which] = &edge;
}

void Recorder::forget_routes(Range code) {
  const std::lock_guard lock(routes_mutex_);
  for (Route* route : routes_) {
    if (code.contains(route->target)) route->target = kNoTarget;
  }
}

}  // namespace mylna::callgrind
