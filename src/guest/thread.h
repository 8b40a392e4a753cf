#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

#include "guest/call_stack.h"
#include "x86/instruction.h"

namespace mylna::guest {

using Xmm = std::array<std::uint8_t, 16>;

// The guest's registers while the runtime runs. While translated code runs they are in the real ones.
struct Registers {
  std::array<std::uint64_t, x86::kGprCount> gpr;
  std::uint64_t rflags;
  Address rip;
  Address fs_base;
  Address gs_base;
  alignas(16) std::array<Xmm, 16> xmm;
};

// Guest state that emitted code has moved aside. The engine puts it back at faults and exits.
struct Scratch {
  static constexpr int kVector = 15;

  std::uint16_t gprs = 0;
  bool flags = false;
  bool vector = false;
  bool borrowed = false;  // see borrowing.h; unlike the others, this lasts beyond an instruction

  bool empty() const { return gprs == 0 && !flags && !vector; }
  bool operator==(const Scratch&) const = default;
};

// What emitted code reaches through %fs.
struct Context {
  std::array<std::uint64_t, x86::kGprCount> spill;  // a register's value while it serves as scratch
  Frame* frame_top;
  // The first is the tool's word. If that is a clock, the second belongs to it: an add to memory waits for
  // the one before, so neighbours take turns.
  std::array<std::uint64_t, 2> ticks;
  std::uint64_t lent_for_frame, lent_for_ticks;  // the guest's values of the borrowed registers
  Address branch_target;
  Address previous_sp;
  Address stack_low;            // the lowest address of the stack in use; all ones if it is not known
  std::uint32_t spilled_flags;  // as lahf and seto leave them
  std::uint32_t site;           // which call of a helper this is
  std::uint8_t* resume;         // where the helper goes back to; null sends the thread to the dispatcher
  void* host_sp;
  void* self;
  bool extended_saved;
  // The guest's, which the processor never sees: see runtime/trap_flag.h.
  bool trap_flag;
  std::uint8_t traced_attempts;  // at running the instruction at `traced_pc`; 0 between steps
  Address traced_pc;
  Registers regs;
  alignas(64) std::array<std::uint8_t, 64> vector_spill;
  alignas(64) std::array<std::uint8_t, 3072> tool_state;
  // In xsave's standard layout. Valid while extended_saved, except for xmm0 to xmm15: regs has those.
  alignas(64) std::array<std::uint8_t, 2752> extended;
};

// A guest thread. It lives in the thread-local storage of the host thread that runs it.
class Thread : public Context {
 public:
  // Makes the calling host thread's Thread.
  static Thread& create(std::size_t call_stack_bytes);
  static void destroy();
  static Thread* current();

  // Offsets from %fs, the same in every thread.
  static std::int32_t context_offset();
  static std::int32_t poll_offset();

  std::uint64_t& gpr(x86::Gpr index) { return regs.gpr[index]; }
  Address sp() const { return regs.gpr[x86::kRsp]; }
  std::uint64_t& tool_word() { return ticks[0]; }
  std::uint64_t tick_sum() const {
    std::uint64_t sum = 0;
    // One at a time: a wide load would wait for the narrow stores.
    for (const volatile std::uint64_t& lane : ticks) sum += lane;
    return sum;
  }
  // Of the function that is being entered.
  std::uint64_t argument(int index) const {
    constexpr std::array kOrder{x86::kRdi, x86::kRsi, x86::kRdx, x86::kRcx, x86::kR8, x86::kR9};
    return regs.gpr[kOrder[index]];
  }
  // Where a memory operand points, with `index` for the value of its index register.
  Address address_of(const x86::Instruction& instruction, const x86::Operand& operand,
                     std::int64_t index) const;
  Address address_of(const x86::Instruction& instruction, const x86::Operand& operand) const {
    return address_of(instruction, operand, operand.index.is_gpr() ? regs.gpr[operand.index.index] : 0);
  }

  // Goes on at `pc` by way of the dispatcher when the helper returns.
  void redirect(Address pc) {
    regs.rip = pc;
    resume = nullptr;
  }

  // For a thread that came to the runtime from the middle of an instruction's code. What the spilled
  // registers held meanwhile is left in `spill`.
  void put_back(const Scratch& scratch);

  // A helper starts with only the general and the xmm registers saved. It calls this before
  // anything that may use wider ones, which is any function of the C or C++ library.
  void save_extended_state();

  // Makes the thread's next poll fault, which sends it to the dispatcher. Async-signal-safe.
  void interrupt();
  void clear_interrupt();
  bool is_poll_address(Address address) const;

  template <class State>
  State& state() {
    static_assert(sizeof(State) <= sizeof(tool_state));
    static_assert(alignof(State) <= alignof(Context));
    return *reinterpret_cast<State*>(tool_state.data());
  }

  CallStack calls;
  int number = 0;  // as reports show it: the lowest that was free, from 1
  int tid = 0;
  std::string name;
  std::atomic<bool> running = false;  // it may hold addresses in the code cache, or the runtime's locks
  std::atomic<int> detained = 0;      // it stays parked although the world goes on
  std::atomic<bool> signal_pending = false;
  // While set, a fault in the helper abandons it, and translated code goes on here.
  std::uint8_t* volatile fault_escape = nullptr;
  Address unwrapped_function = 0;  // what the wrapper that was last entered stands for

 private:
  explicit Thread(std::size_t call_stack_bytes);
  std::uint8_t* poll_page_;
};

}  // namespace mylna::guest
