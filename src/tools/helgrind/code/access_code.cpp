#include "tools/helgrind/code/access_code.h"

#include "guest/accessed_memory.h"
#include "toolkit/threads/thread_local_slot.h"
#include "tools/helgrind/detector.h"
#include "tools/helgrind/memory/checks.h"

namespace mylna::helgrind {
namespace {

using ir::Label;
using ir::Value;
using toolkit::thread_local_slot;
using x86::Condition;
using x86::Instruction;

// Operands that no instruction takes as immediates.
struct WideConstants {
  // By an access's size and offset: its bytes as a Token has them, with all bits of the time.
  std::array<std::array<std::uint64_t, kGranule>, 5> bytes_and_time{};
  std::uint64_t bytes = Token::kBytesBits, context = Token::kContextBits, displacing = Token::kDisplacing;
  std::uint64_t time_and_context = Token::kTimeBits | Token::kContextBits;

  constexpr WideConstants() {
    for (std::size_t size = 1; size < bytes_and_time.size(); ++size) {
      for (std::size_t offset = 0; offset < kGranule; ++offset)
        bytes_and_time[size][offset] = Token::of(~Time{0}, 0, bytes_in(0, Range::sized(offset, size))).bits;
    }
  }
};
constinit thread_local WideConstants wide_constants;

void check_in_helper(tool::LeafCall leaf, const Site& site) {
  ThreadState& thread = this_thread;
  // A debugger goes on from there.
  if (site.kind == kRead) leaf.thread.regs.rip = site.pc + site.length;
  check_access(thread, Range::sized(thread.address, site.size), site, thread.context());
}

// History::record_if_ordered, for one access.
class AccessCode {
 public:
  AccessCode(ir::Sequence& code, Value memory, const Site& site)
      : code_(code),
        site_(site),
        cell_address_(code.temporary()),
        scratch_(code.temporary()),
        done_(code.label()) {
    memory.is_memory() ? code.load_address(cell_address_, memory)
                       : code.move(cell_address_, thread_local_slot(this_thread.address));
    slow_ = code.out_of_line(done_, [&] {
      if (memory.is_memory()) code.load_address(thread_local_slot(this_thread.address), memory);
      code.call<check_in_helper>(&site);
    });
  }

  void add_whole_granules() {
    const int granules = site_.size / static_cast<int>(kGranule);
    const Label misaligned = code_.out_of_line(done_, [&] {
      locate();
      for (int index = 0; index <= granules; ++index) {
        code_.jump_if(token(site_.kind, index).part(4), Condition::kNotEqual, ir::tool_word().part(4), slow_);
        code_.jump_if(token(site_.kind, index).part(1, 7), Condition::kNotEqual, -1, slow_);
      }
    });
    code_.jump_if_any(cell_address_.part(4), kGranule - 1, misaligned);
    locate();
    for (int index = 0; index < granules; ++index)
      add_whole_granule(index, index + 1 < granules ? code_.label() : done_);
  }

  void add_part_of_granule() {
    const Value mine = code_.temporary();
    code_.move(mine, cell_address_);
    code_.bit_and(mine.part(4), kGranule - 1);
    code_.move(mine, thread_local_slot(wide_constants.bytes_and_time[site_.size]).indexed(mine, 8));
    locate();
    if (site_.kind == kRead) jump_unless_ordered(token(kWrite), slow_);
    code_.move(scratch_, token(site_.kind));
    code_.bit_xor(scratch_, ir::tool_word());
    code_.jump_if_none(scratch_, mine, done_);

    if (site_.kind == kWrite) jump_unless_ordered(token(kWrite), slow_);
    jump_unless_ordered(token(kRead), site_.kind == kWrite ? slow_ : code_.out_of_line(done_, [&] {
      complete(mine);
      join_crowd(0, mine);
    }));
    const Label replace = code_.label(), store = code_.label();
    code_.jump_if(site_field(), Condition::kNotEqual, site_.id, replace);
    code_.move(scratch_, token(site_.kind));
    code_.bit_xor(scratch_, ir::tool_word());
    code_.jump_if_any(scratch_, thread_local_slot(wide_constants.time_and_context), replace);
    remove_bits(scratch_, mine);
    code_.bit_xor(scratch_, ir::tool_word());
    code_.move(token(site_.kind), scratch_);
    code_.jump(done_);

    code_.bind(replace);
    complete(mine);
    code_.move(scratch_, token(site_.kind));
    remove_bits(scratch_, mine);
    code_.jump_if_any(scratch_, thread_local_slot(wide_constants.bytes), code_.out_of_line(store, [&] {
      const Value entry =
          entry_in(thread_local_slot(this_thread.displaced), kDisplacedEntries, cell_address_);
      const Value old = code_.temporary();
      code_.move(old, site_field());
      code_.move(entry.part(4, offsetof(Spilled, site)), old.part(4));
      code_.move(old, token(site_.kind));
      code_.move(entry, old);
      code_.bit_xor(old, cell_address_);
      code_.move(entry.part(8, offsetof(Spilled, check)), old);
      code_.move(scratch_, thread_local_slot(wide_constants.displacing));
    }));
    code_.bit_and(scratch_, thread_local_slot(wide_constants.displacing));
    code_.bind(store);
    code_.bit_or(mine, scratch_);
    code_.move(site_field(), site_.id);
    code_.move(token(site_.kind), mine);
    code_.bind(done_);
  }

 private:
  void locate() { cell_ = Cells::locate(code_, cell_address_, thread_local_slot(this_thread.cell_mask)); }
  Value token(AccessKind kind, int index = 0) const {
    return cell_.part(8,
                      static_cast<int>(index * sizeof(Cell) + offsetof(Cell, token) + kind * sizeof(Token)));
  }
  Value site_field(int index = 0) const {
    return cell_.part(
        4, static_cast<int>(index * sizeof(Cell) + offsetof(Cell, site) + site_.kind * sizeof(SiteId)));
  }

  void jump_unless_ordered(Value of_token, Label to) {
    code_.move(scratch_, of_token.part(4));
    code_.bit_and(scratch_.part(4), kSlots - 1);
    code_.move(scratch_, thread_local_slot(this_thread.clock).part(4).indexed(scratch_, sizeof(Time)));
    code_.jump_if(of_token.part(4), Condition::kAbove, scratch_.part(4), to);
  }

  // A load looks at the last write even if it has been recorded before: that write may be an atomic one.
  void add_whole_granule(int index, Label next) {
    if (site_.kind == kRead) jump_unless_ordered(token(kWrite, index), slow_);
    code_.jump_if(token(site_.kind, index), Condition::kEqual, ir::tool_word(), next);
    if (site_.kind == kWrite) jump_unless_ordered(token(kWrite, index), slow_);
    jump_unless_ordered(token(kRead, index), site_.kind == kWrite ? slow_ : code_.out_of_line(next, [&] {
      join_crowd(index, ir::tool_word());
    }));
    code_.move(site_field(index), site_.id);
    code_.move(token(site_.kind, index), ir::tool_word());
    code_.bind(next);
  }

  void join_crowd(int index, Value mine) {
    code_.jump_if(token(kRead, index).part(4), Condition::kNotEqual, static_cast<std::int32_t>(kNever),
                  slow_);
    if (!granule_.is_register()) granule_ = code_.temporary();
    code_.load_address(granule_, ir::memory_at(cell_address_, index * kGranule));
    const Value entry = entry_in(thread_local_slot(this_thread.own_accesses), kOwnEntries, granule_);
    code_.move(entry.part(4, offsetof(Spilled, site)), site_.id);
    code_.move(entry, mine);
    code_.bit_xor(granule_, mine);
    code_.move(entry.part(8, offsetof(Spilled, check)), granule_);
  }

  // It is addressed by the scratch register.
  Value entry_in(Value table, std::size_t entries, Value granule) {
    code_.move(scratch_, granule);
    code_.bit_and(scratch_.part(4), (entries - 1) * kGranule);
    code_.shift_left(scratch_, std::countr_zero(sizeof(Spilled) / kGranule));
    code_.add(scratch_, table);
    return ir::memory_at(scratch_, static_cast<std::int64_t>(site_.kind * entries * sizeof(Spilled)));
  }

  // From an entry of bytes_and_time to the access's token.
  void complete(Value mine) {
    code_.bit_or(mine, thread_local_slot(wide_constants.context));
    code_.bit_and(mine, ir::tool_word());
  }
  void remove_bits(Value from, Value bits) {
    code_.bit_or(from, bits);
    code_.bit_xor(from, bits);
  }

  ir::Sequence& code_;
  const Site& site_;
  const Value cell_address_, scratch_;
  const Label done_;
  Label slow_;
  Value cell_, granule_;
};

struct KeptAccess {
  Instruction instruction;
  x86::Access access;
  const Site* site;
};

void check_generally(tool::LeafCall leaf, const KeptAccess& kept) {
  const Site& site = *kept.site;
  for (const Range range : guest::AccessedRanges(leaf.thread, kept.instruction, kept.access))
    check_access(this_thread, range, site, this_thread.context());
}

template <Ordering kOrdering>
void before_atomic(tool::LeafCall leaf, const KeptAccess& kept) {
  this_thread.address = guest::start_of(leaf.thread, kept.instruction, kept.access);
  synchronise_on_word(this_thread, Range::sized(this_thread.address, kept.access.size()), kOrdering);
}

// Another thread has released the word since this one looked.
void after_atomic(tool::LeafCall /*leaf*/, const KeptAccess& kept) {
  synchronise_on_word(this_thread, Range::sized(this_thread.address, kept.access.size()), Ordering::kAcquire);
}

constexpr std::uint32_t kCallerWeight = 0x2545F491;

void find_callees_context(tool::LibraryCall call, const Address& return_address) {
  ThreadState& thread = this_thread;
  const toolkit::StackId callee = thread.detector->contexts.capture_call(call.thread, return_address);
  const std::uint32_t key = static_cast<std::uint32_t>(call.thread.frame_top->tool_data) + 1;
  thread.call_cache[(key * kCallerWeight + return_address) % kCallCacheEntries].store(
      key | std::uint64_t{callee} << Token::kContextShift, std::memory_order_relaxed);
  thread.set_context(callee);
}

}  // namespace

void add_check(ir::Region& region, const Instruction& instruction, const x86::Access& access,
               const Site& site) {
  const x86::Operand& operand = access.operand;
  const auto is_changed = [&](x86::Register part) {
    return part.is_gpr() && (instruction.writes(x86::Gpr(part.index)) ||
                             (part.is(x86::kRsp) && instruction.mnemonic == ZYDIS_MNEMONIC_PUSH));
  };
  const bool loses_address = site.kind == kRead && (is_changed(operand.reg) || is_changed(operand.index));
  if (loses_address) {
    ir::Sequence before = region.before(instruction);
    before.load_address(thread_local_slot(this_thread.address), before.memory_of(access));
  }
  ir::Sequence code = site.kind == kRead ? region.after(instruction) : region.before(instruction);
  AccessCode check(code, loses_address ? Value() : code.memory_of(access), site);
  site.size < kGranule ? check.add_part_of_granule() : check.add_whole_granules();
}

void add_general_check(ir::Region& region, const Instruction& instruction, const x86::Access& access,
                       const Site& site) {
  region.before(instruction).call<check_generally>(region.keep(KeptAccess{instruction, access, &site}));
}

void add_atomic(ir::Region& region, const Instruction& instruction, const x86::Access& access) {
  const KeptAccess* const kept = region.keep(KeptAccess{instruction, access, nullptr});
  if (!access.is_atomic) return region.before(instruction).call<before_atomic<Ordering::kRelease>>(kept);
  region.before(instruction).call<before_atomic<Ordering::kBoth>>(kept);
  ir::Sequence code = region.after(instruction);
  const Value version = code.temporary();
  code.move(version, thread_local_slot(this_thread.watched_version));
  code.move(version, ir::memory_at(version, 0, 4));
  code.rarely_if(version.part(4), Condition::kNotEqual, thread_local_slot(this_thread.seen_version),
                 [&] { code.call<after_atomic>(kept); });
}

void follow_call(ir::Region& region, const Instruction& call) {
  ir::Sequence code = region.before(call);
  const Value key = code.temporary(), entry = code.temporary();
  if (call.is_indirect_branch()) code.branch_target(call, entry);
  const Value frame = ir::memory_at(code.use_frames(), offsetof(guest::Frame, tool_data));
  code.move(key, frame.part(4));
  code.add(key, 1);
  code.move(entry, key);
  code.multiply(entry, kCallerWeight);
  code.add(entry, call.next() % kCallCacheEntries);
  code.bit_and(entry.part(4), kCallCacheEntries - 1);
  code.shift_left(entry, 3);
  code.add(entry, thread_local_slot(this_thread.call_cache));
  code.move(entry, ir::memory_at(entry));
  const Label known = code.label();
  code.jump_if(entry.part(4), Condition::kNotEqual, key.part(4),
               code.out_of_line(known, [&] { code.call<find_callees_context>(region.keep(call.next())); }));
  code.bit_xor(entry, key);
  code.bit_or(entry, thread_local_slot(this_thread.stamp));
  code.move(ir::tool_word(), entry);
  code.bind(known);
  code.move(entry, ir::tool_word());
  code.shift_right(entry, Token::kContextShift);
  code.bit_and(entry.part(4), Token::kContexts - 1);
  code.move(frame.part(8, sizeof(guest::Frame)), entry);
}

void follow_return(ir::Region& region, const Instruction& instruction) {
  ir::Sequence code = region.before(instruction);
  const Value frames = code.use_frames();
  const Value word = code.temporary();
  const Label done = code.label();
  // Nothing lies below the sentinel.
  code.jump_if(ir::memory_at(frames, offsetof(guest::Frame, return_address)), Condition::kEqual, 0, done);
  code.move(word,
            ir::memory_at(frames, offsetof(guest::Frame, tool_data), 4).part(4, -int{sizeof(guest::Frame)}));
  code.shift_left(word, Token::kContextShift);
  code.bit_or(word, thread_local_slot(this_thread.stamp));
  code.move(ir::tool_word(), word);
  code.bind(done);
}

}  // namespace mylna::helgrind
