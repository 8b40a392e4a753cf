#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

// Runs generated code on a given state of registers and memory, at the same addresses in every run.
namespace mylna::fuzzer {

enum Gpr : std::uint8_t { kRax, kRcx, kRdx, kRbx, kRsp, kRbp, kRsi, kRdi };
inline constexpr std::uint64_t kArithmeticFlags = 0x8D5;

// The offsets are repeated in switch_state.S.
struct alignas(64) Registers {
  std::array<std::array<std::uint8_t, 64>, 32> vector;
  std::array<std::uint64_t, 16> gpr;
  std::array<std::uint64_t, 8> mask;
  std::array<std::array<std::uint64_t, 2>, 8> x87;  // from the top of the stack; or the MMX registers
  std::uint64_t flags;
  std::uint64_t mxcsr, x87_control, x87_status;
  std::uint64_t signal, signal_code, fault_address, fault_pc;
};
static_assert(offsetof(Registers, flags) == 2368 && sizeof(Registers) == 2432);

// The memory that code may touch: a stack, then data, then an inaccessible page.
inline constexpr int kStackTop = 96, kDataStart = 256, kWindowSize = 512;

struct State {
  Registers registers;
  std::array<std::uint8_t, kWindowSize> window;

  std::span<std::uint64_t> words() { return {reinterpret_cast<std::uint64_t*>(this), sizeof(State) / 8}; }
  std::span<const std::uint64_t> words() const {
    return {reinterpret_cast<const std::uint64_t*>(this), sizeof(State) / 8};
  }
};
std::string name_of_word(std::size_t index);
std::uint64_t hash_of(const State& state, std::uint64_t seed);

inline constexpr std::uint64_t kFsBase = 0x1240, kGsBase = 0x4580;

// Code is written here in batches. One arena lies below 2 GiB and one far above.
class Arena {
 public:
  static constexpr std::uint64_t kCodeSize = 64 << 10, kPage = 4096;

  explicit Arena(std::uint64_t start);
  std::uint64_t code() const { return start_; }
  std::uint64_t window() const { return start_ + kCodeSize + 2 * kPage - kWindowSize; }
  bool is_low() const { return start_ < 1U << 31; }
  // A translator must check code that stays writable for changes.
  void install(std::span<const std::uint8_t> batch, bool stays_writable) const;

 private:
  std::uint64_t start_;
};

enum class FloatUnit : std::uint8_t { kUnused, kX87, kMmx };

struct Routine {
  const Arena* arena;
  std::uint64_t entry;
  FloatUnit unit;
  bool uses_fs;
  bool uses_stack;
  bool calls_or_returns;
  bool sets_stack_pointer;  // in its last instruction, to any value
  std::uint64_t written_flags;
  std::uint64_t undefined_flags;  // those that the architecture leaves open in any of its instructions
};

class Origins;

// What Memcheck knows of a state.
struct Shadow {
  State bits;
  Origins* origins;  // null if they are not tracked
  std::string failure;
};

void prepare_machine();
// Where generated code jumps when it is done.
std::uint64_t exit_address();
// Under Memcheck, `undefined` has the undefined bits before and after.
void run(const Routine& routine, State& state, Shadow* undefined = nullptr);

bool is_under_memcheck();
std::uint64_t memcheck_error_count();

}  // namespace mylna::fuzzer
