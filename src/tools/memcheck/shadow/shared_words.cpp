#include "tools/memcheck/shadow/shared_words.h"

#include "base/raw_syscall.h"
#include "tools/memcheck/rules/step.h"
#include "tools/memcheck/shadow/shadow.h"
#include "x86/cpu.h"

namespace mylna::memcheck::shared_words {

namespace {

struct alignas(8) Witness {
  // Two threads have touched the word, or an atomic instruction has.
  static constexpr std::uint16_t kEveryThread = 0;

  std::uint16_t key;  // of the address and the undefined bits; never 0
  std::uint16_t thread;
  std::uint32_t defined_bits;  // hashed
};

std::array<std::atomic<Witness>, 1 << 16> witnesses;

struct alignas(64) WordLock {
  std::atomic<bool> held;
};
std::array<WordLock, 256> word_locks;

// Between the two helpers.
struct AtomicInFlight {
  WordLock* lock;
  Range word;
  VectorBytes value;
};
thread_local constinit AtomicInFlight in_flight{};

std::uint64_t hash_of(std::uint64_t low, std::uint64_t high) {
  const std::uint64_t mixed = (low ^ low >> 29) * 0x9E3779B97F4A7C15 + high;
  return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93;
}

bool is_partly_undefined(const VectorBytes& undefined, std::uint64_t size) {
  std::uint8_t all = 0xFF;
  for (std::uint64_t byte = 0; byte < size; ++byte) all &= undefined[byte];
  return all != 0xFF && any_in(undefined, 0, static_cast<int>(size));
}

bool has_reserved_byte(const VectorBytes& bits, std::uint64_t size) {
  return std::any_of(bits.begin(), bits.begin() + size, shadow::is_reserved);
}

// The place in the table for a word with these undefined bits.
class WitnessSlot {
 public:
  WitnessSlot(const guest::Thread& thread, Range word, const VectorBytes& undefined)
      : low_(lane_of(undefined, 0, std::min<int>(word.size(), 8))),
        high_(word.size() > 8 ? word_at(&undefined[8]) : 0),
        size_(static_cast<int>(word.size())),
        thread_(static_cast<std::uint16_t>(thread.number)),
        key_(hash_of(hash_of(low_, high_ + size_), word.start) >> 48 | 1),
        // Neighbouring words stay neighbours.
        slot_(
            witnesses[((hash_of(low_, high_ + word.start % 8) >> 48) + word.start / 8) % witnesses.size()]) {}

  void write(const std::optional<VectorBytes>& value, bool is_atomic) {
    const Witness old = slot_.load(std::memory_order_relaxed);
    const bool is_shared = is_atomic || (old.key == key_ && old.thread != thread_);
    if (value) {
      slot_.store({key_, is_shared ? Witness::kEveryThread : thread_, hash_defined(*value)},
                  std::memory_order_release);
    } else if (old.key == key_) {
      slot_.store({}, std::memory_order_release);
    }
  }

  // A thread's own witness says nothing: it may since have stored to the defined part alone.
  std::optional<Witness> visit() {
    Witness found = slot_.load(std::memory_order_acquire);
    if (found.key != key_ || found.thread == thread_) return std::nullopt;
    if (Witness expected = found; std::exchange(found.thread, Witness::kEveryThread) != Witness::kEveryThread)
      slot_.compare_exchange_strong(expected, found);
    return found;
  }

  bool contradicts(const VectorBytes& value) {
    const auto found = visit();
    return found && found->defined_bits != hash_defined(value);
  }

 private:
  std::uint32_t hash_defined(const VectorBytes& value) const {
    return hash_of(word_at(value.data()) & ~low_ & size_mask(size_),
                   size_ > 8 ? word_at(&value[8]) & ~high_ : 0) >>
           32;
  }

  const std::uint64_t low_, high_;
  const int size_;
  const std::uint16_t thread_, key_;
  std::atomic<Witness>& slot_;
};

void write_word(std::uint8_t* word, int size, const VectorBytes& bytes) {
  const std::uint64_t low = word_at(bytes.data());
  switch (size) {
    case 1: *static_cast<volatile std::uint8_t*>(word) = low; break;
    case 2: *reinterpret_cast<volatile std::uint16_t*>(word) = low; break;
    case 4: *reinterpret_cast<volatile std::uint32_t*>(word) = low; break;
    case 8: *reinterpret_cast<volatile std::uint64_t*>(word) = low; break;
    default:
      *reinterpret_cast<volatile __m128i*>(word) =
          _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes.data()));
  }
}

bool is_pair_exchange(const x86::Instruction& instruction) {
  return instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG8B ||
         instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG16B;
}

VectorBytes register_pair(guest::Thread& thread, x86::Gpr low, x86::Gpr high, int size) {
  VectorBytes bytes{};
  set_lane(bytes, 0, size / 2, thread.gpr(low));
  set_lane(bytes, 1, size / 2, thread.gpr(high));
  return bytes;
}

bool is_vector_move(ZydisMnemonic mnemonic) {
  constexpr std::array kMoves{ZYDIS_MNEMONIC_MOVD,  ZYDIS_MNEMONIC_MOVQ,    ZYDIS_MNEMONIC_VMOVD,
                              ZYDIS_MNEMONIC_VMOVQ, ZYDIS_MNEMONIC_VMOVDQA, ZYDIS_MNEMONIC_VMOVAPS};
  return std::ranges::find(kMoves, mnemonic) != kMoves.end();
}

// The operand beside the memory.
const Operand& other_operand(const x86::Instruction& instruction) {
  return instruction.operand[instruction.operand[0].is_memory() ? 1 : 0];
}

// What the instruction stores, if that is simply one of its registers.
std::optional<VectorBytes> stored_value(guest::Thread& thread, const x86::Instruction& instruction,
                                        int size) {
  if (is_pair_exchange(instruction)) return register_pair(thread, x86::kRbx, x86::kRcx, size);
  const Operand& source = other_operand(instruction);
  const ZydisMnemonic name = instruction.mnemonic;
  if (is_vector_move(name) && source.is(x86::RegisterClass::kVector))
    return guest::vector_value(thread, source.reg.index, 16);
  const bool copies =
      name == ZYDIS_MNEMONIC_MOV || name == ZYDIS_MNEMONIC_XCHG || name == ZYDIS_MNEMONIC_CMPXCHG;
  if (!copies || !source.is(x86::RegisterClass::kGpr)) return std::nullopt;
  return from_word(thread.regs.gpr[source.reg.index]);
}

// The registers that an atomic instruction leaves the word's old value in, low part first.
struct OldValue {
  x86::Gpr low, high;
};
std::optional<OldValue> old_value_registers(const x86::Instruction& instruction) {
  if (is_pair_exchange(instruction)) return OldValue{x86::kRax, x86::kRdx};
  if (instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG) return OldValue{x86::kRax, x86::kRax};
  const Operand& other = other_operand(instruction);
  if (!other.is(x86::RegisterClass::kGpr) || !other.written) return std::nullopt;
  return OldValue{x86::Gpr(other.reg.index), x86::Gpr(other.reg.index)};
}

bool try_to_lock(WordLock& lock) {
  constexpr int kSpins = 200;
  for (int spin = 0; spin < kSpins; ++spin) {
    if (!lock.held.load(std::memory_order_relaxed) && !lock.held.exchange(true, std::memory_order_acquire))
      return true;
    _mm_pause();
  }
  return false;
}

}  // namespace

bool may_be_atomic(const x86::Instruction& instruction) {
  const Operand* memory = instruction.memory_operand();
  if (memory == nullptr || memory->hidden || instruction.mask != 0 || !std::has_single_bit(memory->size))
    return false;
  if (memory->size == 16) return is_pair_exchange(instruction) || is_vector_move(instruction.mnemonic);
  return memory->size <= 8 && instruction.category != ZYDIS_CATEGORY_PUSH &&
         instruction.category != ZYDIS_CATEGORY_POP;
}

VectorBytes read(const std::uint8_t* word, int size) {
  switch (size) {
    case 1: return from_word(*static_cast<const volatile std::uint8_t*>(word));
    case 2: return from_word(*reinterpret_cast<const volatile std::uint16_t*>(word));
    case 4: return from_word(*reinterpret_cast<const volatile std::uint32_t*>(word));
    case 8: return from_word(*reinterpret_cast<const volatile std::uint64_t*>(word));
    default: break;
  }
  VectorBytes bytes{};
  _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes.data()),
                   *reinterpret_cast<const volatile __m128i*>(word));
  return bytes;
}

std::optional<VectorBytes> load(guest::Thread& thread, Range word, const VectorBytes& value) {
  const VectorBytes undefined = read(shadow::of(word.start), static_cast<int>(word.size()));
  if (has_reserved_byte(undefined, word.size())) return std::nullopt;
  const bool is_stale =
      is_partly_undefined(undefined, word.size()) && WitnessSlot(thread, word, undefined).contradicts(value);
  return is_stale ? VectorBytes{} : undefined;
}

bool store(guest::Thread& thread, const x86::Instruction& instruction, Range word,
           const VectorBytes& undefined) {
  const int size = static_cast<int>(word.size());
  const VectorBytes old = read(shadow::of(word.start), size);
  if (has_reserved_byte(old, size) || has_reserved_byte(undefined, size)) return false;
  if (is_partly_undefined(old, size)) WitnessSlot(thread, word, old).visit();
  if (is_partly_undefined(undefined, size))
    WitnessSlot(thread, word, undefined)
        .write(stored_value(thread, instruction, size), instruction.is_atomic());
  // Writing zeroes over zeroes would make the kernel give the shadow a page.
  if (any_in(old, 0, size) || any_in(undefined, 0, size)) write_word(shadow::of(word.start), size, undefined);
  return true;
}

void complete_load(guest::Thread& thread, const x86::Instruction& instruction, const VectorBytes& value) {
  const Operand& to = instruction.operand[0];
  const ZydisMnemonic name = instruction.mnemonic;
  if (is_vector_move(name) && to.is(x86::RegisterClass::kVector)) {
    thread.save_extended_state();
    VectorBytes whole{};
    if (instruction.encoding == x86::Encoding::kLegacy)
      whole = guest::vector_value(thread, to.reg.index, x86::host_cpu().vector_bytes());
    std::copy_n(value.begin(), 16, whole.begin());
    guest::set_vector_value(thread, to.reg.index, whole);
  } else if ((name == ZYDIS_MNEMONIC_MOV || name == ZYDIS_MNEMONIC_MOVZX) &&
             to.is(x86::RegisterClass::kGpr) && !to.is(x86::kRsp)) {
    std::uint64_t& whole = thread.regs.gpr[to.reg.index];
    whole = (to.size >= 4 ? 0 : whole & ~size_mask(to.size)) | word_at(value.data());
  } else {
    return;
  }
  thread.redirect(instruction.next());
}

void begin_atomic(tool::LeafCall call, const Checker& checker, const Plan& plan) {
  guest::Thread& thread = call.thread;
  const Stopwatch watch(state_of(thread).activities, kSlowPaths);
  Step step(checker, thread, plan);
  if (!step.prepare() || thread.resume == nullptr) return;
  if (step.is_on_shared_word()) {
    WordLock& lock = word_locks[step.address / 16 % word_locks.size()];
    if (!try_to_lock(lock)) {
      // Its holder may be waiting for this thread to stop.
      raw_syscall(SYS_sched_yield);
      return thread.redirect(call.pc);
    }
    step.prepare();
    const Operand& memory = *step.instruction.memory_operand();
    in_flight = {&lock, Range::sized(step.address, memory.size), step.value_bytes(memory)};
  }
  step.plan.rule->apply(step);
  if (thread.resume == nullptr) unlock_word();
}

// A plain store takes no lock. If one came between the rule and the instruction, the rule saw another value.
void end_atomic(tool::LeafCall call, const x86::Instruction& instruction) {
  guest::Thread& thread = call.thread;
  state_of(thread).is_in_atomic = false;
  if (in_flight.lock == nullptr) return;
  const int size = static_cast<int>(in_flight.word.size());
  if (const auto old = old_value_registers(instruction)) {
    const VectorBytes found = old->low == old->high ? from_word(thread.gpr(old->low) & size_mask(size))
                                                    : register_pair(thread, old->low, old->high, size);
    if (word_at(found.data()) != word_at(in_flight.value.data()) ||
        word_at(&found[8]) != word_at(&in_flight.value[8])) {
      registers_of(thread).define(old->low);
      registers_of(thread).define(old->high);
      registers_of(thread).set_dirty(kFlagsSlot, false);
      store(thread, instruction, in_flight.word, {});
    }
  }
  unlock_word();
}

void unlock_word() {
  if (WordLock* lock = std::exchange(in_flight.lock, nullptr))
    lock->held.store(false, std::memory_order_release);
}

}  // namespace mylna::memcheck::shared_words
