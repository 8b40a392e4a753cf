#include "tools/memcheck/shadow/origins.h"

#include <algorithm>

#include "base/arena.h"
#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck::origins {
namespace {

using toolkit::StackId;

enum OriginKind : Origin { kHeap = 1U << 30, kStack = 2U << 30, kClient = 3U << 30, kKindBits = 3U << 30 };

// Above its pc, the origin of a local has its distance below the return address, which names the variable. So
// that a large array makes few origins, a long distance is kept roughly. 0 is none.
constexpr int kDistanceShift = 44;
constexpr std::uint64_t kExactDistances = 4096, kRoughDistance = 64;
static_assert(guest::kGuestEnd == 1ULL << kDistanceShift);

Address with_distance(Address pc, std::uint64_t distance) {
  const std::uint64_t code =
      distance < kExactDistances ? distance : kExactDistances + distance / kRoughDistance;
  const bool is_wanted = code < kMiB && checker().process.options.read_var_info && bounds::has_variables(pc);
  return is_wanted ? pc | code << kDistanceShift : pc;
}

Range distances_in(Address marked_pc) {
  const std::uint64_t code = marked_pc >> kDistanceShift;
  return code < kExactDistances ? Range::sized(code, 1)
                                : Range::sized((code - kExactDistances) * kRoughDistance, kRoughDistance);
}

Origin* word_of(Address address) {
  return pointer_to<Origin>(align_down(address, sizeof(Origin)) + guest::kOriginOffset);
}

void clear_without_library(Range range) {
  Origin* first = word_of(range.start);
  std::uint64_t bytes = (word_of(range.end + 3) - first) * sizeof(Origin);
  // Most frames are cleared in less time than the string instruction takes to start.
  constexpr std::uint64_t kShort = 1024;
  if (bytes < 16 || bytes > kShort) {
    asm volatile("rep stosb" : "+D"(first), "+c"(bytes) : "a"(0) : "memory");
    return;
  }
  for (std::uint64_t done = 0; done < bytes; done += 16)
    _mm_storeu_si128(pointer_to<__m128i>(address_of(first) + std::min(done, bytes - 16)),
                     _mm_setzero_si128());
}

void clear_words(guest::Thread& thread, Range range) {
  const Range pages{page_up(range.start), page_down(range.end)};
  if (range.size() >= shadow::kLazyBytes) {
    thread.save_extended_state();
    discard_memory(word_of(pages.start), pages.size());
    clear_without_library({pages.end, range.end});
    range.end = pages.start;
  }
  clear_without_library(range);
}

// Whole groups of four words, whether they are defined or not. A word without an origin gets `own`.
void copy_groups(Range from, Address to, bool stored, Origin own) {
  const __m128i zero = _mm_setzero_si128(), filler = _mm_set1_epi32(static_cast<int>(own));
  for (std::uint64_t done = 0; done < from.size(); done += sizeof(__m128i)) {
    const __m128i words =
        stored ? _mm_loadu_si128(reinterpret_cast<const __m128i*>(word_of(from.start + done))) : zero;
    _mm_storeu_si128(reinterpret_cast<__m128i*>(word_of(to + done)),
                     _mm_or_si128(words, _mm_and_si128(_mm_cmpeq_epi32(words, zero), filler)));
  }
}

// Saving the wide registers costs more than all the rest of a load or a store, so it waits for a need.
StackId with_top(guest::Thread& thread, StackId callers, Address pc) {
  toolkit::CallContexts& contexts = checker().contexts;
  if (const StackId known = contexts.find_with_top(callers, pc); known != 0) return known;
  thread.save_extended_state();
  return contexts.with_top(callers, pc);
}

// The heap block or the frame of this thread that some memory belongs to.
struct Owner {
  Range range;
  toolkit::BlockRecord* block = nullptr;
  guest::Frame* frame = nullptr;
  Address pc = 0;  // in the frame's function

  bool has_origins() const {
    if (block != nullptr) return (block->tool_bits & kHasOrigins) != 0;
    return frame == nullptr || (frame->marked_sp & guest::Frame::kToolFlag) != 0;
  }
  Origin own_origin(guest::Thread& thread, Address address) const {
    if (block != nullptr)
      return kHeap | with_top(thread, block->allocated_at, checker().allocator.name_of(block->allocator));
    return frame != nullptr ? kStack | with_top(thread, 0, with_distance(pc, frame->sp() - address)) : 0;
  }
};

Owner owner_of(guest::Thread& thread, Address address) {
  const auto frames = thread.calls.frames();
  const Address low = thread.sp() - guest::kRedZone;
  if (!frames.empty() && address >= low && address < frames.front().sp()) {
    const auto is_outer = [address](const guest::Frame& frame) { return frame.sp() > address; };
    const auto inner =
        is_outer(frames.back()) ? frames.end() : std::ranges::partition_point(frames, is_outer);
    const bool on_top = inner == frames.end();
    guest::Frame& frame = inner[-1];
    const Range range{on_top ? low : inner->sp(), frame.sp()};
    // Across a signal handler's frame lies the gap between two stacks.
    if (range.contains(address) && range.size() < kGiB)
      return {range, nullptr, &frame, on_top ? thread.regs.rip : inner->return_address - 1};
  }
  const toolkit::HeapBlock block = checker().heap.find(address);
  return block.is_live() ? Owner{block.range(), block.record} : Owner{};
}

// For memory that no origin was stored for. Another thread's frames may be changing, which at worst names the
// wrong function; where its innermost one is executing is not known.
Origin default_origin(guest::Thread& thread, const Owner& owner, Address address) {
  if (!owner.range.empty()) return owner.own_origin(thread, address);
  thread.save_extended_state();
  Owner found;
  checker().process.world.for_each_thread([&](guest::Thread& other) {
    if (&other == &thread || !other.calls.home().contains(address)) return;
    const Owner candidate = owner_of(other, address);
    if (candidate.frame != other.frame_top) found = candidate;
  });
  return found.own_origin(thread, address);
}

void prepare_for_store(guest::Thread& thread, const Owner& owner) {
  if (owner.has_origins()) return;
  clear_words(thread, owner.range);
  if (owner.block != nullptr) owner.block->tool_bits |= kHasOrigins;
  if (owner.frame != nullptr) owner.frame->marked_sp |= guest::Frame::kToolFlag;
}

}  // namespace

void reserve() { reserve_memory_at(guest::kOriginOffset, guest::kGuestEnd + kPageSize); }

Origin load(guest::Thread& thread, Address address) {
  const Owner owner = owner_of(thread, address);
  const Origin stored = owner.has_origins() ? *word_of(address) : 0;
  if (bounds::is_dangling(stored)) bounds::note_dangling_load(thread.regs.rip, address, stored);
  return stored != 0 ? stored : default_origin(thread, owner, address);
}

void store(guest::Thread& thread, Range range, Origin origin) {
  prepare_for_store(thread, owner_of(thread, range.start));
  std::fill(word_of(range.start), word_of(range.end + 3), origin);
}

void copy(guest::Thread& thread, Range from, Address to) {
  const Owner source = owner_of(thread, from.start);
  const bool stored = source.has_origins();
  const Origin own = default_origin(thread, source, from.start);
  prepare_for_store(thread, owner_of(thread, to));
  const auto copy_word = [&](Address next) {
    *word_of(to + (next - from.start)) = stored && *word_of(next) != 0 ? *word_of(next) : own;
  };
  if (from.contains(to)) {  // from the end, or it would read what it has written
    for (Address end = from.end; end > from.start;) {
      const Address start = std::max(from.start, end - 1 - (to + (end - 1 - from.start)) % sizeof(Origin));
      const Address first = start + shadow::defined_prefix(start, end - start);
      if (first != end) copy_word(first);
      end = start;
    }
    return;
  }
  shadow::for_each_piece(from, [&](Range piece, int pattern) {
    // A large block that nothing has touched takes the origin of its new owner.
    if (pattern >= 0) return;
    for (Address next = piece.start; (next += shadow::defined_prefix(next, piece.end - next)) < piece.end;) {
      const Address target = to + (next - from.start);
      const std::uint64_t groups =
          align_down(std::min(piece.end - next, kPageSize - target % kPageSize), sizeof(__m128i));
      if (groups != 0 && (next | target) % sizeof(Origin) == 0) {
        copy_groups(Range::sized(next, groups), target, stored, own);
        next += groups;
        continue;
      }
      copy_word(next);
      next = std::min(piece.end, next + sizeof(Origin) - target % sizeof(Origin));
    }
  });
}

Origin of_client_request(guest::Thread& thread) {
  toolkit::CallContexts& contexts = checker().contexts;
  return kClient | contexts.with_top(contexts.capture(thread), thread.regs.rip);
}

void describe(Origin origin, std::vector<report::Note>& notes) {
  const Origin kind = origin & kKindBits;
  const StackId id = origin & ~kKindBits;
  if (kind == 0) return;
  const std::string text = "Uninitialised value was created by ";
  if (kind != kStack)
    return notes.push_back(
        {text + (kind == kHeap ? "a heap allocation" : "a client request"), checker().stack_of(id)});
  const Address marked_pc = checker().contexts.top(id), pc = marked_pc % guest::kGuestEnd;
  report::StackEntry function = checker().process.stack_entry(pc);
  if (function.module) {
    const Address start = checker().process.symbolizer.resolve(*function.module, pc).back().function_start;
    if (start != 0) function.pc = start;
  }
  notes.push_back({text + "a stack allocation", {function}});
  if (auto variable = marked_pc != pc ? bounds::name_origin(pc, distances_in(marked_pc)) : std::nullopt)
    notes.push_back(std::move(*variable));
}

}  // namespace mylna::memcheck::origins
