#pragma once

#include <cstring>

#include "tool/typed_helper.h"
#include "tools/memcheck/rules/bit_rules.h"
#include "tools/memcheck/rules/plan.h"
#include "tools/memcheck/shadow/register_shadow.h"
#include "x86/accesses.h"

namespace mylna::memcheck {

struct Checker;

using guest::VectorBytes;
using x86::Operand;

// The shadow side of one execution of an instruction, just before the instruction itself runs.
// A rule reads its inputs and then writes its outputs; errors are reported on the way.
// No rule may call the C library before the extended state is saved: the guest's upper vector
// halves and mask registers are still in the processor.
class Step {
 public:
  static constexpr std::uint64_t kAllBytes = ~0ULL;

  Step(const Checker& shared, guest::Thread& running, const Plan& planned)
      : checker(shared),
        thread(running),
        registers(registers_of(running)),
        plan(planned),
        instruction(planned.instruction) {}

  // Finds the memory operand. False if the access will fault, and nothing must change.
  bool prepare();
  // See shared_words.h.
  bool is_on_shared_word() const { return on_shared_word_; }
  // After the rule.
  void finish();

  const Operand& operand(int index) const { return instruction.operand[index]; }
  int size() const { return operand(0).size; }
  bool same_register(int first, int second) const {
    return operand(first).is_register() && operand(second).is_register() &&
           operand(first).reg == operand(second).reg;
  }

  // Up to eight bytes. An immediate comes sign-extended.
  Shadowed get(const Operand& from);
  Shadowed get(int index) { return get(operand(index)); }
  void set(const Operand& to, std::uint64_t undefined);
  void set(int index, std::uint64_t undefined) { set(operand(index), undefined); }
  Shadowed get_gpr(x86::Gpr index, int bytes = 8);
  void set_gpr(x86::Gpr index, std::uint64_t undefined, int bytes = 8);

  // Any operand, as bytes. A register gives its whole width, and a broadcast operand its element throughout.
  VectorBytes undefined_bytes(const Operand& from);
  VectorBytes value_bytes(const Operand& from);
  // Writes a vector register's whole width, and above it what the encoding says.
  void set_bytes(const Operand& to, const VectorBytes& undefined);
  bool any_undefined(const Operand& from);
  Shadowed write_mask();

  Shadowed flags();
  void set_flags(std::uint16_t undefined, std::uint8_t settled_conditions = 0);
  bool condition_undefined(x86::Condition condition);

  // Memory other than the operand. `active` has a bit for each byte that is accessed.
  VectorBytes load(Address from, int bytes, std::uint64_t active = kAllBytes);
  void store(Address to, int bytes, const VectorBytes& undefined, std::uint64_t active = kAllBytes);
  std::uint64_t load_word(Address from, int bytes);
  void store_word(Address to, int bytes, std::uint64_t undefined);

  // Each reports an error if its argument is undefined, and makes it defined, so that one cause gives one
  // error.
  void require_address(const Operand& memory);
  void require_gpr(x86::Gpr index, int bytes = 8);
  void require_condition(x86::Condition condition);

  // For rules that touch the registers' shadow themselves.
  void note_read(int slot);
  void note_written(int slot, bool undefined);
  Origin origin() const { return origin_; }
  void forget_origin() { origin_ = 0; }

  const Checker& checker;
  guest::Thread& thread;
  RegisterShadow& registers;
  const Plan& plan;
  const x86::Instruction& instruction;
  Address address = 0;  // of the memory operand

 private:
  std::uint64_t active_bytes(const Operand& memory);
  VectorBytes load_operand(int bytes);
  void load_checked(Address from, int bytes, std::uint64_t active, VectorBytes& undefined);

  Origin origin_ = 0;
  std::uint64_t active_ = kAllBytes;
  bool loaded_ = false;
  bool on_shared_word_ = false;
  VectorBytes memory_value_;
  VectorBytes memory_undefined_;
};

// The helper that runs a rule.
void propagate(tool::LeafCall call, const Checker& checker, const Plan& plan);

using x86::evex_length;

inline std::uint64_t word_at(const std::uint8_t* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}
inline VectorBytes from_word(std::uint64_t word) {
  VectorBytes bytes{};
  std::memcpy(bytes.data(), &word, sizeof word);
  return bytes;
}
inline std::uint64_t lane_of(const VectorBytes& bytes, int index, int size) {
  std::uint64_t lane = 0;
  for (int byte = 0; byte < size; ++byte) lane |= std::uint64_t{bytes[index * size + byte]} << 8 * byte;
  return lane;
}
inline void set_lane(VectorBytes& bytes, int index, int size, std::uint64_t lane) {
  for (int byte = 0; byte < size; ++byte) bytes[index * size + byte] = lane >> 8 * (byte % 8);
}
inline bool any_in(const VectorBytes& bytes, int first, int count) {
  std::uint8_t any = 0;
  for (int byte = first; byte < first + count; ++byte) any |= bytes[byte];
  return any != 0;
}
inline VectorBytes all_bytes_if(bool undefined) {
  VectorBytes bytes{};
  if (undefined) {
    for (std::uint8_t& byte : bytes) byte = 0xFF;
  }
  return bytes;
}

}  // namespace mylna::memcheck
