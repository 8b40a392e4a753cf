// A walk is bound to an object at its first access in each entry of its loop, and emitted code compares the
// later ones with that object. The comparison only decides when to look: each verdict comes from the object
// map.

#include "guest/accessed_memory.h"
#include "guest/memory.h"
#include "tools/memcheck/bounds/analysis/walks.h"
#include "tools/memcheck/bounds/checks/sites.h"
#include "tools/memcheck/bounds/objects/source_hints.h"
#include "tools/memcheck/bounds/objects/verdicts.h"
#include "tools/memcheck/checker.h"
#include "x86/stack_effect.h"

namespace mylna::memcheck::bounds {
namespace {

// Walks of different functions share these, as the calls of a recursive one do.
struct Binding {
  static constexpr std::uint64_t kFresh = ~0ULL;

  Address start;
  std::uint64_t span;     // an access less far from the start needs no look
  std::uint64_t latest;   // the distance of the latest access, or kFresh
  Address sp;             // tells whose binding it is
  std::uint64_t lasting;  // the span at the loop's next entry
  bool is_judged;
};
thread_local std::array<Binding, 48> bindings;

// From then on a binding outlasts its loop. It may be that of a frame that has gone, which can hide an error.
constexpr std::uint32_t kHotBindings = 1000;
// So many looks that find only the heap leave just one test, at the loop's entry.
constexpr std::uint32_t kBindingsBeforeSleep = 16;

struct WalkSite {
  enum State : int { kNew = -1, kAwake = -2, kUnsound = -3 };  // or else asleep, with that anchor in the heap

  Walk walk;
  x86::Instruction instruction;
  CheckedModule& module;
  Range code;  // the function's first piece
  std::size_t binding;
  std::atomic<int> state = kNew;
  std::atomic<std::uint32_t> count = 0;
  std::atomic<bool> is_confirmed = false;
};

struct WalkCall {
  WalkSite* site;
  tool::Version version;
  Address resume;
};

// The guess that was made without debug information.
bool is_never_named(const std::vector<std::int64_t>& exposed, std::int64_t start, std::int64_t end) {
  const auto next = std::ranges::lower_bound(exposed, start);
  return next == exposed.end() || *next >= end;
}

// A slot may be a member of something whose address is taken further down.
bool is_private_slot(const FrameLayout& layout, const std::vector<std::int64_t>& exposed,
                     const Location& slot) {
  if (!layout.traits.is_unoptimised || layout.traits.has_nested_functions) return false;
  std::int64_t lowest = INT64_MIN, end = slot.offset + slot.size;
  std::optional<std::int64_t> holder;
  for (const debuginfo::Variable& variable : layout.variables) {
    const auto start = layout.offset_from_rbp(variable);
    if (!start || *start > slot.offset) continue;
    const std::int64_t its_end = *start + static_cast<std::int64_t>(variable.layout.size);
    if (its_end <= slot.offset) {
      lowest = std::max(lowest, its_end);
    } else {
      holder = std::min(holder.value_or(*start), *start);
      end = std::max(end, its_end);
    }
  }
  return is_never_named(exposed, holder.value_or(lowest), end);
}

// Debug information is read only now that it is needed. Code without a line has been merged from two places.
bool confirm(WalkSite& site) {
  if (site.is_confirmed) return true;
  const Address pc = site.walk.pc;
  const FrameLayout* layout = site.module.layout_at(nullptr, pc);
  if (layout == nullptr || checker().process.symbolizer.resolve(site.module.module, pc).front().line == 0)
    return false;
  if (site.walk.uses_slots) {
    const auto function = FunctionCode::read(site.module, site.code);
    if (!function) return false;
    const std::vector<std::int64_t> exposed = exposed_offsets(*function);
    const auto walks = find_walks(*function, site.module, [&](const Location& slot) {
      return is_private_slot(*layout, exposed, slot);
    });
    if (std::ranges::count(walks, pc, &Walk::pc) == 0) return false;
  }
  return site.is_confirmed = true;
}

void change_state(WalkSite& site, int state) {
  site.state = state;
  tool::Translations& translations = *checker().process.translations;
  for (const Address entry : site.walk.entries) translations.reinstrument(Range::sized(entry, 1));
  translations.reinstrument(Range::sized(site.walk.pc, 1));
}

std::optional<int> anchor_in_heap(guest::Thread& thread, const Walk& walk) {
  for (int index = 0; index < std::ssize(walk.anchors); ++index) {
    const Location& anchor = walk.anchors[index];
    const Address value = anchor.is_slot
                              ? guest::read<Address>(thread.gpr(x86::kRbp) + anchor.offset).value_or(0)
                              : thread.gpr(anchor.gpr);
    if (guest::kHeapZone.contains(value)) return index;
  }
  return std::nullopt;
}

void bind(WalkSite& site, Binding& binding, Address address, Range bounds, bool is_judged) {
  const std::uint32_t count = site.count.load(std::memory_order_relaxed);
  if (count < kHotBindings) site.count.store(count + 1, std::memory_order_relaxed);
  // A call may switch to another coroutine in the same loop.
  const bool lasts = !site.walk.loop_calls && count == kHotBindings;
  binding = {bounds.start, bounds.size(), address - bounds.start, binding.sp, lasts ? bounds.size() : 0,
             is_judged};
}

void bind_in_heap(tool::LeafCall call, WalkSite& site, Binding& binding, Address address) {
  if (site.state != WalkSite::kNew) {
    bind(site, binding, address, {guest::kHeapZone.start, ~Address{0}}, false);
    binding.lasting = binding.span;
  } else if (site.count < kBindingsBeforeSleep) {
    bind(site, binding, address, Range::sized(page_down(address), kPageSize), false);
  } else if (const auto anchor = anchor_in_heap(call.thread, site.walk)) {
    call.with_libraries();
    change_state(site, *anchor);
    call.redirect(call.pc);
  } else {
    site.state = WalkSite::kAwake;
  }
}

// Where two arrays are neighbours, a compiler may give `first[i]` and `second[i - 8]` one instruction.
bool may_serve_both(guest::Thread& thread, WalkSite& site, const Object& object, Address stray) {
  const debuginfo::Variable *first = variable_of(object), *second = variable_of(object_at(thread, stray));
  return first != nullptr && second != nullptr &&
         second->layout.shape != debuginfo::Variable::Shape::kScalar &&
         may_choose_between(site.module.source_at(site.walk.pc), first->name, second->name);
}

// Whether the access is an error. Only a read's first byte counts, since compilers widen loads.
bool judge(tool::LeafCall call, const WalkCall& data, const Object& object, Range access, bool is_write) {
  WalkSite& site = *data.site;
  const Range judged = is_write ? access : Range::sized(access.start, 1);
  if (!object.is_aggregate || !may_stray(object, judged)) return false;
  call.with_libraries();
  const auto stray = first_stray(object, judged);
  if (!stray || is_stack_scan(call.thread, object, access.start)) return false;
  if (!confirm(site) || may_serve_both(call.thread, site, object, *stray)) {
    change_state(site, WalkSite::kUnsound);
    return false;
  }
  if (!is_rerun(call.pc, access.start, data.version))
    report_stray(call.thread, object, {access, access, is_write});
  return true;
}

void look_at_walk(tool::LeafCall call, const WalkCall& data) {
  WalkSite& site = *data.site;
  guest::Thread& thread = call.thread;
  Binding& binding = bindings[site.binding];
  const x86::Access access = access_in(site.instruction);
  const Range touched = Range::sized(guest::start_of(thread, site.instruction, access), access.size());
  const bool is_first = binding.latest == Binding::kFresh || binding.sp != thread.sp();
  binding.sp = thread.sp();
  if (touched.start >= guest::kHeapZone.start) return bind_in_heap(call, site, binding, touched.start);
  if (int state = WalkSite::kNew; site.state == state)
    site.state.compare_exchange_strong(state, WalkSite::kAwake);

  bool is_judged = site.state != WalkSite::kUnsound && (is_first || binding.is_judged);
  if (!is_first && is_judged) {
    const Object earlier = object_at(thread, binding.start + binding.latest);
    // It stays bound to that object, so each further access is looked at.
    if (judge(call, data, earlier, touched, access.writes())) return void(binding.span = binding.lasting = 0);
    const bool is_within = earlier.room.contains(touched.start);
    is_judged = earlier.is_aggregate && is_within;
  }
  const Object object = object_at(thread, touched.start);
  if (is_first && !access.writes() && !object.extent.contains(touched)) {
    // An aligned load may begin before the object that it is meant for.
    binding.latest = Binding::kFresh;
    binding.span = binding.lasting = 0;
    return;
  }
  is_judged &= object.kind != Object::Kind::kUnknown && object.is_aggregate;
  Range bounds = object.extent;
  if (is_judged &&
      (judge(call, data, object, touched, access.writes()) || object.kind == Object::Kind::kDeadLocal)) {
    bounds.end = bounds.start;
  } else if (is_judged && access.writes()) {
    bounds.end -= std::min<std::uint64_t>(bounds.size(), access.size() - 1);
  }
  bind(site, binding, touched.start, bounds, is_judged);
}

void wake_walk(tool::LibraryCall call, const WalkCall& data) {
  WalkSite& site = *data.site;
  const Address resume = data.resume;
  bindings[site.binding] = {.latest = Binding::kFresh};
  if (site.state >= 0) change_state(site, WalkSite::kAwake);
  call.redirect(resume);
}

void add_entry(WalkSite& site, ir::Region& region, const x86::Instruction& last) {
  const int state = site.state;
  if (state == WalkSite::kUnsound) return;
  if (state >= 0) {
    // The last instruction may be the one that sets the anchor.
    const bool goes_after = last.flow == x86::Flow::kNext && !last.is_atomic() &&
                            x86::stack_effect(last).kind == x86::StackEffect::Kind::kNone;
    ir::Sequence code = goes_after ? region.after(last) : region.before(last);
    const Location& anchor = site.walk.anchors[state];
    const ir::Value pointer = anchor.is_slot ? ir::memory_at(ir::guest_register(x86::kRbp), anchor.offset)
                                             : ir::guest_register(anchor.gpr);
    const WalkCall* data = region.keep(WalkCall{&site, region.version(), goes_after ? last.next() : last.pc});
    return code.rarely_if(pointer, x86::Condition::kBelow, guest::kHeapZone.start,
                          [&] { code.call<wake_walk>(data); });
  }
  const Binding& binding = bindings[site.binding];
  ir::Sequence code = region.before(last);
  code.move(thread_word(&binding.latest), -1);
  code.move(thread_word(&binding.sp), ir::guest_register(x86::kRsp));
  code.move(thread_word(&binding.span), thread_word(&binding.lasting));
}

void add_comparison(WalkSite& site, ir::Region& region, const x86::Instruction& instruction) {
  if (const int state = site.state;
      state >= 0 || state == WalkSite::kUnsound || instruction.memory_operand() == nullptr)
    return;
  const Binding& binding = bindings[site.binding];
  const WalkCall* data = region.keep(WalkCall{&site, region.version(), instruction.pc});
  ir::Sequence code = region.before(instruction);
  const ir::Label done = code.label();
  const ir::Value distance = code.address_of(access_in(instruction));
  code.subtract(distance, thread_word(&binding.start));
  code.jump_if(distance, x86::Condition::kAboveOrEqual, thread_word(&binding.span),
               code.out_of_line(done, [&] { code.call<look_at_walk>(data); }));
  code.move(thread_word(&binding.latest), distance);
  code.bind(done);
}

}  // namespace

void plan_walks(const FunctionCode& function, CheckedModule& module, std::vector<Site>& sites) {
  static std::size_t next_binding = 0;
  const std::vector<std::int64_t> exposed = exposed_offsets(function);
  std::vector<Walk> walks = find_walks(function, module, [&exposed](const Location& slot) {
    return is_never_named(exposed, slot.offset, slot.offset + slot.size);
  });
  // Walks that share a binding must never be under way together, so they are of different nests.
  std::vector<Address> nest_of(bindings.size());
  for (Walk& walk : walks) {
    const std::size_t binding = next_binding % bindings.size();
    if (std::exchange(nest_of[binding], walk.nest) == walk.nest) continue;
    ++next_binding;
    const auto instruction = std::ranges::find(function.instructions, walk.pc, &x86::Instruction::pc);
    auto* site = new WalkSite{std::move(walk), *instruction, module, function.pieces.front(), binding};
    sites.push_back({site->walk.pc, std::bind_front(add_comparison, std::ref(*site))});
    for (const Address entry : site->walk.entries)
      sites.push_back({entry, std::bind_front(add_entry, std::ref(*site))});
  }
}

}  // namespace mylna::memcheck::bounds
