#include "tools/memcheck/bounds/objects/objects.h"

#include <algorithm>
#include <array>

#include "guest/layout.h"
#include "guest/memory.h"
#include "tools/memcheck/bounds/objects/stack_blocks.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck::bounds {
namespace {

using debuginfo::Variable;
using ObjectKind = Object::Kind;

std::optional<std::uint64_t> defined_word_at(std::optional<Address> address) {
  if (!address || !guest::in_guest_space(*address, sizeof(Address)) ||
      !shadow::is_defined(*address, sizeof(Address)))
    return std::nullopt;
  return guest::read<std::uint64_t>(*address);
}

Range varying_extent(const LiveFrame& frame, const Variable::Layout& layout) {
  const FrameLayout& function = *frame.layout;
  const auto start = defined_word_at(function.address_of(layout.base, layout.offset, frame.return_slot));
  const auto length =
      defined_word_at(function.address_of(layout.base, layout.length_offset, frame.return_slot));
  const Range grown{frame.sp, function.body_sp(frame.return_slot)};
  if (!function.traits.is_unoptimised || !start || !length || *length > kGiB || layout.size > kGiB) return {};
  const Range extent = Range::sized(*start, (*length + layout.length_bias) * layout.size);
  return grown.contains(extent.start) && grown.contains(extent) ? extent : Range{};
}

Range joined(Range a, Range b) { return {std::min(a.start, b.start), std::max(a.end, b.end)}; }

// Looks through a frame's variables for those at and round an address.
class LocalSearch {
 public:
  LocalSearch(const LiveFrame& frame, Address address)
      : frame_(frame), layout_(*frame.layout), address_(address) {}

  // `whole` is the frame, as an object.
  Object find(const Object& whole) const {
    const Range locals{whole.extent.start, layout_.locals_end(frame_.return_slot)};
    if (!locals.contains(address_)) return whole;
    Object object = whole;
    const Variable* dead = nullptr;
    Range shared;  // all that have the address, in any block
    for_each_variable([&](const Variable& variable, Range extent) {
      if (!extent.contains(address_)) return;
      shared = shared.empty() ? extent : joined(shared, extent);
      if (!variable.is_in_scope(frame_.pc)) return void(dead = &variable);
      if (object.variable != nullptr && extent.size() <= object.extent.size()) return;
      object.variable = &variable;
      object.extent = extent;
    });
    if (object.variable != nullptr) return as_local(object, shared, locals);
    if (dead == nullptr) return as_unnamed(whole, locals);
    if (layout_.may_share_place(*dead) || dead->layout.is_inlined || dead->layout.may_have_cleanup)
      return whole;
    return {ObjectKind::kDeadLocal, shared, shared, true, dead, frame_};
  }

 private:
  template <class Visit>
  void for_each_variable(Visit&& visit) const {
    for (const Variable& variable : layout_.variables) {
      if (const Range extent = extent_in(frame_, variable); !extent.empty()) visit(variable, extent);
    }
  }

  // What an inlined function returns may have been built inside an object of its caller's.
  bool is_boundary(const Variable& variable) const {
    return !variable.layout.is_inlined || variable.is_in_scope(frame_.pc);
  }

  Object as_local(Object object, Range shared, Range locals) const {
    object.kind = ObjectKind::kLocal;
    object.is_aggregate =
        object.variable->layout.shape != Variable::Shape::kScalar && object.extent.size() > 1;
    object.room = object.extent;
    if (object.variable->layout.length_varies || !layout_.may_share_place(*object.variable)) return object;
    for_each_variable([&](const Variable&, Range extent) {
      if (extent.overlaps(shared)) shared = joined(shared, extent);
    });
    // Optimised code strays out of its blocks.
    if (!layout_.traits.is_unoptimised) object.extent = shared;
    object.room = joined(locals, shared);
    if (const auto canary = layout_.canary(frame_.return_slot); canary && *canary >= shared.end)
      object.room.end = std::min(object.room.end, *canary);
    for_each_variable([&](const Variable& variable, Range extent) {
      if (extent.start >= shared.end && extent.start < object.room.end && is_boundary(variable))
        object.room.end = extent.start;
      if (extent.end <= shared.start && extent.end > object.room.start && is_boundary(variable))
        object.room.start = extent.end;
    });
    return object;
  }

  // In optimised code it may be the tail of a temporary that lies over a variable, unless alloca made it.
  Object as_unnamed(const Object& whole, Range locals) const {
    const bool is_allocated = layout_.grows() && address_ < layout_.body_sp(frame_.return_slot);
    if (!layout_.traits.is_unoptimised && !is_allocated) return whole;
    if (const auto block =
            is_allocated && layout_.traits.is_unoptimised
                ? stack_block_at(address_, layout_.traits.entry, frame_.return_slot - sizeof(Address))
                : std::nullopt)
      return {ObjectKind::kAllocated, *block, *block, block->size() > sizeof(Address), nullptr, frame_};
    Object object{ObjectKind::kUnnamed, locals, {}, true, nullptr, frame_};
    for_each_variable([&](const Variable& variable, Range extent) {
      if (extent.end <= address_) object.extent.start = std::max(object.extent.start, extent.end);
      if (extent.start <= address_ || extent.start >= object.extent.end) return;
      object.extent.end = extent.start;
      object.variable = &variable;
    });
    // For the same reason it may go on below.
    object.room = {0, object.extent.end};
    return object;
  }

  const LiveFrame& frame_;
  const FrameLayout& layout_;
  const Address address_;
};

// A search reads all of the frame's variables, and a loop that calls a function repeats the same few. In a
// frame that does not grow, the answer depends on nothing in memory.
Object find_local(const Object& whole, Address address) {
  struct Found {
    Address address = 0;
    Object object;
  };
  static thread_local std::array<Found, 31> recent;
  const LiveFrame& frame = whole.frame;
  if (frame.layout->grows()) return LocalSearch(frame, address).find(whole);
  Found& known = recent[(address ^ frame.pc) % recent.size()];
  if (known.address != address || known.object.frame != frame)
    known = {address, LocalSearch(frame, address).find(whole)};
  return known.object;
}

Range surroundings_of(const guest::Thread& thread, Address address) {
  const auto frames = thread.calls.frames();
  const Range home = thread.calls.home();
  const Range page = Range::sized(page_down(address), kPageSize);
  if (address >= guest::kHeapZone.start) return {guest::kHeapZone.start, guest::kGuestEnd};
  if (address < guest::kMappingZone.start || home.empty() || !home.contains(thread.sp())) return page;
  if (address < home.start) return {guest::kMappingZone.start, home.start};
  if (!frames.empty() && address >= frames.front().sp()) return {frames.front().sp(), guest::kHeapZone.start};
  return Range::sized(address, 1);
}

}  // namespace

Range extent_in(const LiveFrame& frame, const Variable& variable) {
  const Variable::Layout& layout = variable.layout;
  if (layout.length_varies) return variable.is_in_scope(frame.pc) ? varying_extent(frame, layout) : Range{};
  const auto start = frame.layout->address_of(layout.base, layout.offset, frame.return_slot);
  if (!start || *start >= frame.return_slot || layout.size > frame.return_slot - *start) return {};
  return Range::sized(*start, layout.size);
}

std::optional<LiveFrame> frame_at(guest::Thread& thread, Address address) {
  const auto frames = thread.calls.frames();
  if (frames.empty() || address < thread.sp() - guest::kRedZone || address >= frames.front().sp())
    return std::nullopt;
  const auto inner = std::partition_point(
      frames.begin(), frames.end(), [address](const guest::Frame& each) { return each.sp() > address; });
  if (inner == frames.begin()) return std::nullopt;
  const bool is_top = inner == frames.end();
  LiveFrame frame{is_top ? thread.regs.rip : inner->return_address - 1,
                  is_top ? thread.sp() : inner->sp() + sizeof(Address), inner[-1].sp(),
                  inner[-1].return_address, static_cast<int>(frames.end() - inner)};
  // Across a signal handler's frame lies the gap between two stacks.
  if ((!is_top && address < frame.sp) || address >= frame.return_slot || frame.return_slot - frame.sp > kGiB)
    return std::nullopt;
  frame.module = checked_module_at(frame.pc);
  frame.layout = frame.module != nullptr ? frame.module->layout_at(&thread, frame.pc) : nullptr;
  if (frame.layout != nullptr && !frame.layout->explains(frame.return_slot, frame.sp)) frame.layout = nullptr;
  return frame;
}

Object object_at(guest::Thread& thread, Address address) {
  // Frames come first: a stack inside an array is a stack.
  if (const auto frame = frame_at(thread, address)) {
    const Range extent{frame->sp - (frame->number == 0 ? guest::kRedZone : 0), frame->return_slot};
    const Object whole{ObjectKind::kFrame, extent, extent, false, nullptr, *frame};
    return frame->layout != nullptr ? find_local(whole, address) : whole;
  }
  CheckedModule* module = checked_module_at(address);
  if (module == nullptr) return {.extent = surroundings_of(thread, address)};
  const auto [range, exists] = module->global_at(&thread, address);
  return {exists ? ObjectKind::kGlobal : ObjectKind::kUnknown, range, range, range.size() > 1};
}

}  // namespace mylna::memcheck::bounds
