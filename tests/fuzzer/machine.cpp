#include "machine.h"

#include <asm/prctl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstring>
#include <system_error>

#include "origins.h"
#include "request.h"

extern "C" {
mylna::fuzzer::Registers fuzzer_registers;
std::uint64_t fuzzer_entry;
mylna::fuzzer::FloatUnit fuzzer_unit;
std::uint8_t fuzzer_vector_size;
void fuzzer_enter();
void fuzzer_exit();
}

namespace mylna::fuzzer {
namespace {

void set_bits(const std::uint8_t* window, const Shadow& shadow) {
  const auto set = [&shadow](const void* place, const auto& bits) {
    if (shadow.origins != nullptr) return shadow.origins->set_bits(place, &bits, sizeof bits);
    request(kSetBits, place, reinterpret_cast<std::uint64_t>(&bits), sizeof bits);
  };
  if (shadow.origins != nullptr) shadow.origins->next_case();
  set(&fuzzer_registers, shadow.bits.registers);
  set(window, shadow.bits.window);
}

void get_bits(const std::uint8_t* window, Shadow& shadow) {
  const State before = shadow.bits;
  request(kGetBits, &fuzzer_registers, reinterpret_cast<std::uint64_t>(&shadow.bits.registers),
          sizeof(Registers));
  request(kGetBits, window, reinterpret_cast<std::uint64_t>(&shadow.bits.window), kWindowSize);
  // Dead stack has an origin of its own.
  const std::size_t live = fuzzer_registers.gpr[kRsp] - reinterpret_cast<std::uint64_t>(window);
  for (std::size_t word = 0; shadow.origins != nullptr && word < before.words().size(); ++word) {
    const std::size_t offset = 8 * word;
    const bool in_window = offset >= sizeof(Registers);
    if ((shadow.bits.words()[word] & ~before.words()[word]) == 0 ||
        (in_window && offset - sizeof(Registers) < live))
      continue;
    const auto* place = in_window ? window + (offset - sizeof(Registers))
                                  : reinterpret_cast<const std::uint8_t*>(&fuzzer_registers) + offset;
    if (const std::string fault = shadow.origins->check(place, 8); !fault.empty())
      shadow.failure = name_of_word(word) + " " + fault;
  }
}

// Without the C library, which depends on fs.
void set_segment(int code, std::uint64_t argument) {
  std::uint64_t number = SYS_arch_prctl;
  asm volatile("syscall" : "+a"(number) : "D"(code), "S"(argument) : "rcx", "r11", "memory");
}

std::uint64_t library_fs_base;
const Arena* running_in;

// The registers at the fault become the result.
void on_fault(int number, siginfo_t* info, void* context) {
  greg_t& pc = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
  if (running_in == nullptr || pc - running_in->code() >= Arena::kCodeSize) {
    set_segment(ARCH_SET_FS, library_fs_base);
    fmt::print(stderr, "signal {} at {:#x}, outside the generated code at {:#x}\n", number, pc, fuzzer_entry);
    _exit(2);
  }
  fuzzer_registers.signal = number;
  fuzzer_registers.signal_code = info->si_code;
  fuzzer_registers.fault_address = reinterpret_cast<std::uint64_t>(info->si_addr);
  fuzzer_registers.fault_pc = pc;
  pc = static_cast<greg_t>(exit_address());
}

void protect(std::uint64_t start, std::uint64_t size, int access) {
  if (mprotect(reinterpret_cast<void*>(start), size, access) != 0)
    throw std::system_error(errno, std::generic_category(), "mprotect");
}

}  // namespace

std::string name_of_word(std::size_t index) {
  constexpr std::array kGprs{"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"};
  constexpr std::array kOthers{"flags",  "mxcsr",       "x87 control",   "x87 status",
                               "signal", "signal code", "fault address", "fault pc"};
  const std::size_t offset = 8 * index;
  if (offset >= offsetof(State, window)) return fmt::format("window+{}", offset - offsetof(State, window));
  if (offset >= offsetof(Registers, flags)) return kOthers[index % 8];
  if (offset >= offsetof(Registers, x87))
    return fmt::format("st/mm{}+{}", (offset - offsetof(Registers, x87)) / 16, offset % 16);
  if (offset >= offsetof(Registers, mask)) return fmt::format("k{}", index % 8);
  if (offset >= offsetof(Registers, gpr))
    return index % 16 < 8 ? kGprs[index % 8] : fmt::format("r{}", index % 16);
  return fmt::format("zmm{}+{}", offset / 64, offset % 64);
}

std::uint64_t hash_of(const State& state, std::uint64_t seed) {
  // Each step is invertible, so a difference in one word always shows.
  const auto mix = [](std::uint64_t hash, std::uint64_t word) {
    return std::rotl((hash ^ word) * 0x9E3779B97F4A7C15, 29);
  };
  const auto words = state.words();
  std::uint64_t other = 0;
  for (std::size_t index = 0; index < words.size(); index += 2) {
    seed = mix(seed, words[index]);
    other = mix(other, words[index + 1]);
  }
  return mix(mix(seed, 0), other);
}

Arena::Arena(std::uint64_t start) : start_(start) {
  void* wanted = reinterpret_cast<void*>(start);
  if (mmap(wanted, kCodeSize + 3 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
           0) != wanted)
    throw std::system_error(errno, std::generic_category(), "mmap of an arena");
  protect(window() + kWindowSize - kPage, kPage, PROT_READ | PROT_WRITE);
}

void Arena::install(std::span<const std::uint8_t> batch, bool stays_writable) const {
  protect(start_, kCodeSize, PROT_READ | PROT_WRITE);
  std::memcpy(reinterpret_cast<void*>(start_), batch.data(), batch.size());
  protect(start_, kCodeSize, PROT_READ | PROT_EXEC | (stays_writable ? PROT_WRITE : 0));
}

void prepare_machine() {
  fuzzer_vector_size = __builtin_cpu_supports("avx512vl") ? 64 : __builtin_cpu_supports("avx") ? 32 : 16;
  set_segment(ARCH_GET_FS, reinterpret_cast<std::uint64_t>(&library_fs_base));
  set_segment(ARCH_SET_GS, kGsBase);
  static std::array<std::uint8_t, 64 << 10> handler_stack;
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigaction(number, &action, nullptr);
}

std::uint64_t exit_address() { return reinterpret_cast<std::uint64_t>(fuzzer_exit); }

void run(const Routine& routine, State& state, Shadow* undefined) {
  auto* window = reinterpret_cast<std::uint8_t*>(routine.arena->window());
  fuzzer_registers = state.registers;
  std::memcpy(window, state.window.data(), kWindowSize);
  fuzzer_entry = routine.entry;
  fuzzer_unit = routine.unit;
  running_in = routine.arena;
  if (undefined != nullptr) set_bits(window, *undefined);
  if (routine.uses_fs) set_segment(ARCH_SET_FS, kFsBase);
  fuzzer_enter();
  if (routine.uses_fs) set_segment(ARCH_SET_FS, library_fs_base);
  running_in = nullptr;
  if (undefined != nullptr) {
    get_bits(window, *undefined);
    request(kMakeDefined, &fuzzer_registers, sizeof(Registers));
  }
  // A store that faulted beyond the window has written its shadow first, and a raised rsp leaves dead stack.
  if (undefined != nullptr || routine.uses_stack)
    request(kMakeDefined, window, kWindowSize + (routine.sets_stack_pointer ? Arena::kPage : 64));
  state.registers = fuzzer_registers;
  std::memcpy(state.window.data(), window, kWindowSize);
  state.registers.flags &= kArithmeticFlags & ~routine.undefined_flags;
  // The translator does not keep what nothing reads: flags that are about to be overwritten, and the word
  // below the stack pointer after a call or a return.
  if (state.registers.signal != 0 && routine.written_flags == kArithmeticFlags) state.registers.flags = 0;
  if (routine.calls_or_returns)
    std::fill_n(state.window.begin(), state.registers.gpr[kRsp] - routine.arena->window(), 0);
}

bool is_under_memcheck() {
  std::uint8_t byte = 0;
  return request(kGetBits, &byte, reinterpret_cast<std::uint64_t>(&byte), 1) == 1;
}

std::uint64_t memcheck_error_count() { return request(kCountErrors); }

}  // namespace mylna::fuzzer
