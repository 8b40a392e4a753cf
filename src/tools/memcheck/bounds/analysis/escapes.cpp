#include "tools/memcheck/bounds/analysis/escapes.h"

#include <algorithm>
#include <set>

#include "x86/accesses.h"

namespace mylna::memcheck::bounds {
namespace {

// Follows which registers and slots hold an address in the frame.
class EscapeFinder {
 public:
  explicit EscapeFinder(const FunctionCode& function)
      : function_(function),
        frame_registers_(1U << x86::kRsp | (function.has_frame_pointer ? 1U << x86::kRbp : 0)) {}

  Escapes find() {
    for (const x86::Instruction& instruction : function_.instructions) {
      if (instruction.flow == x86::Flow::kReturn) {
        escapes_.returns.push_back(instruction.pc);
        escapes_.may_be_result |= is_rax_unused_ && (holders_ & 1U << x86::kRax) != 0;
      }
      step(instruction);
    }
    if (escapes_.stores.empty() && !escapes_.may_be_result) escapes_.returns.clear();
    return std::move(escapes_);
  }

 private:
  static std::uint64_t bit_of(x86::Register reg) {
    return reg.type == x86::RegisterClass::kGpr      ? 1ULL << reg.index
           : reg.type == x86::RegisterClass::kVector ? 1ULL << (x86::kGprCount + reg.index)
                                                     : 0;
  }
  bool holds(x86::Register reg) const { return (bit_of(reg) & (holders_ | frame_registers_)) != 0; }
  bool is_slot(const x86::Operand& memory) const {
    return (bit_of(memory.reg) & frame_registers_) != 0 && !memory.index;
  }

  bool gives_address(const x86::Operand& operand) const {
    if (operand.kind == x86::Operand::Kind::kAddress) return holds(operand.reg) || holds(operand.index);
    if (!operand.read || operand.size < 8) return false;
    if (!operand.is_memory()) return operand.is_register() && holds(operand.reg);
    const auto slot = slots_.lower_bound(operand.value);
    return is_slot(operand) && slot != slots_.end() && *slot < operand.value + operand.size;
  }

  void step(const x86::Instruction& instruction) {
    constexpr std::uint64_t kKeptByCalls = 0xF028;
    if (instruction.is_call()) return void(holders_ &= kKeptByCalls);
    if (instruction.operand_count == 0) return;
    const x86::Operand& to = instruction.operand[0];
    const bool clears = instruction.mnemonic == ZYDIS_MNEMONIC_XOR ||
                        instruction.mnemonic == ZYDIS_MNEMONIC_PXOR ||
                        instruction.mnemonic == ZYDIS_MNEMONIC_XORPS ||
                        (instruction.mnemonic == ZYDIS_MNEMONIC_SUB && gives_address(instruction.operand[1]));
    const bool is_address = !clears && to.size >= 8 && !instruction.is_string() &&
                            std::ranges::any_of(instruction.operands(), [this](const x86::Operand& each) {
                              return gives_address(each);
                            });
    if ((instruction.gprs_used() & 1U << x86::kRax) != 0) is_rax_unused_ = to.is(x86::kRax) && to.written;
    holders_ &= ~std::uint64_t{instruction.gprs_written()};
    if (!to.written) return;
    if (to.is_register()) {
      holders_ = is_address ? holders_ | bit_of(to.reg) : holders_ & ~bit_of(to.reg);
    } else if (is_slot(to)) {
      if (is_address) slots_.insert(to.value);
    } else if (is_address && !holds(to.reg) && !instruction.address32 &&
               x86::access_of(instruction, to).shape == x86::Access::Shape::kWhole) {
      escapes_.stores.push_back(instruction.pc);
    }
  }

  const FunctionCode& function_;
  const std::uint64_t frame_registers_;
  std::uint64_t holders_ = 0;
  std::set<std::int64_t> slots_;
  bool is_rax_unused_ = false;
  Escapes escapes_;
};

}  // namespace

Escapes find_escapes(const FunctionCode& function) { return EscapeFinder(function).find(); }

}  // namespace mylna::memcheck::bounds
