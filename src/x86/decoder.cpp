#include <Zydis/Zydis.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "x86/cpu.h"
#include "x86/instruction.h"

namespace mylna::x86 {
namespace {

const ZydisDecoder& decoder() {
  static const ZydisDecoder instance = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&made, ZYDIS_DECODER_MODE_MPX,
                           ZYAN_FALSE);  // no-operations on every current kernel
    return made;
  }();
  return instance;
}

// Zydis reads code as Intel's processors do.
ZyanStatus decode_as_host(std::span<const std::uint8_t> code, ZydisDecoderContext& context,
                          ZydisDecodedInstruction& raw) {
  const ZyanStatus status =
      ZydisDecoderDecodeInstruction(&decoder(), &context, code.data(), code.size(), &raw);
  if (!ZYAN_SUCCESS(status) || raw.mnemonic != ZYDIS_MNEMONIC_PAUSE || raw.raw.rex.B == 0 ||
      !host_cpu().exchanges_at_extended_pause)
    return status;
  constexpr std::uint8_t kRepeat = 0xF3;
  constexpr std::uint8_t kIdlePrefix = 0x3E;
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> exchange{};
  const std::size_t length = raw.length;
  std::ranges::replace_copy(code.first(length), exchange.begin(), kRepeat, kIdlePrefix);
  return ZydisDecoderDecodeInstruction(&decoder(), &context, exchange.data(), length, &raw);
}

struct RegisterFacts {
  Register reg;
  std::uint8_t width;
};

RegisterFacts describe_register(ZydisRegister name) {
  const auto in = [name](ZydisRegister first, ZydisRegister last) { return name >= first && name <= last; };
  const auto of = [name](RegisterClass type, ZydisRegister first, std::uint8_t width, int first_index = 0) {
    return RegisterFacts{{type, static_cast<std::uint8_t>(name - first + first_index)}, width};
  };
  using enum RegisterClass;
  if (name == ZYDIS_REGISTER_NONE) return {};
  if (in(ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_R15)) return of(kGpr, ZYDIS_REGISTER_RAX, 8);
  if (in(ZYDIS_REGISTER_EAX, ZYDIS_REGISTER_R15D)) return of(kGpr, ZYDIS_REGISTER_EAX, 4);
  if (in(ZYDIS_REGISTER_AX, ZYDIS_REGISTER_R15W)) return of(kGpr, ZYDIS_REGISTER_AX, 2);
  if (in(ZYDIS_REGISTER_AL, ZYDIS_REGISTER_BL)) return of(kGpr, ZYDIS_REGISTER_AL, 1);
  if (in(ZYDIS_REGISTER_AH, ZYDIS_REGISTER_BH)) return of(kHighByte, ZYDIS_REGISTER_AH, 1);
  if (in(ZYDIS_REGISTER_SPL, ZYDIS_REGISTER_R15B)) return of(kGpr, ZYDIS_REGISTER_SPL, 1, kRsp);
  if (in(ZYDIS_REGISTER_XMM0, ZYDIS_REGISTER_XMM31)) return of(kVector, ZYDIS_REGISTER_XMM0, 16);
  if (in(ZYDIS_REGISTER_YMM0, ZYDIS_REGISTER_YMM31)) return of(kVector, ZYDIS_REGISTER_YMM0, 32);
  if (in(ZYDIS_REGISTER_ZMM0, ZYDIS_REGISTER_ZMM31)) return of(kVector, ZYDIS_REGISTER_ZMM0, 64);
  if (in(ZYDIS_REGISTER_K0, ZYDIS_REGISTER_K7)) return of(kMask, ZYDIS_REGISTER_K0, 8);
  if (in(ZYDIS_REGISTER_MM0, ZYDIS_REGISTER_MM7)) return of(kMmx, ZYDIS_REGISTER_MM0, 8);
  if (in(ZYDIS_REGISTER_ST0, ZYDIS_REGISTER_ST7)) return of(kX87, ZYDIS_REGISTER_ST0, 10);
  return {{kOther, 0}, 0};
}

Flow flow_of(const ZydisDecodedInstruction& raw) {
  const bool relative = raw.raw.imm[0].is_relative != 0;
  switch (raw.mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_RET:
      if (raw.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return Flow::kUnsupported;
      if (raw.mnemonic == ZYDIS_MNEMONIC_JMP) return relative ? Flow::kJump : Flow::kIndirectJump;
      if (raw.mnemonic == ZYDIS_MNEMONIC_CALL) return relative ? Flow::kCall : Flow::kIndirectCall;
      return raw.raw.imm[0].size == 0 ? Flow::kReturn : Flow::kEmulated;
    case ZYDIS_MNEMONIC_SYSCALL: return Flow::kSyscall;
    case ZYDIS_MNEMONIC_JRCXZ:
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE: return Flow::kCountBranch;
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_XGETBV:
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_RDFSBASE:
    case ZYDIS_MNEMONIC_RDGSBASE:
    case ZYDIS_MNEMONIC_WRFSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE: return Flow::kEmulated;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT: return Flow::kTrap;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_SYSENTER: return Flow::kUnsupported;
    default: break;
  }
  if (raw.meta.category != ZYDIS_CATEGORY_COND_BR || !relative) return Flow::kNext;
  return raw.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ? Flow::kBranch : Flow::kUnsupported;
}

// A shift by zero and a repeat count of zero leave the flags alone.
bool may_keep_flags(const ZydisDecodedInstruction& raw) {
  if (raw.meta.category == ZYDIS_CATEGORY_STRINGOP) {
    return (raw.attributes & (ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
  }
  if (raw.meta.category != ZYDIS_CATEGORY_SHIFT && raw.meta.category != ZYDIS_CATEGORY_ROTATE) return false;
  if (raw.opcode == 0xD0 || raw.opcode == 0xD1) return false;
  return raw.raw.imm[0].size == 0 || (raw.raw.imm[0].value.u & (raw.operand_width == 64 ? 63 : 31)) == 0;
}

struct FlagUse {
  std::uint16_t read, written, touched;
};

FlagUse flag_use(const ZydisDecodedInstruction& raw) {
  const ZydisAccessedFlags& flags = *raw.cpu_flags;
  if (raw.mnemonic == ZYDIS_MNEMONIC_SYSCALL || raw.meta.category == ZYDIS_CATEGORY_INTERRUPT) return {};
  const std::uint16_t read = flags.tested & kArithmeticFlags;
  const std::uint16_t written =
      (flags.modified | flags.set_0 | flags.set_1 | flags.undefined) & kArithmeticFlags;
  return {read, may_keep_flags(raw) ? std::uint16_t{0} : written, static_cast<std::uint16_t>(read | written)};
}

bool is_stack_operation(const ZydisDecodedInstruction& raw) {
  const auto category = raw.meta.category;
  return category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP ||
         category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
         raw.mnemonic == ZYDIS_MNEMONIC_LEAVE || raw.mnemonic == ZYDIS_MNEMONIC_ENTER;
}

bool touches_no_memory(const ZydisDecodedInstruction& raw) {
  switch (raw.meta.category) {
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB: return true;
    default: return raw.mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
  }
}

void convert_address(const ZydisDecodedInstruction& raw, const ZydisDecodedOperand& from, Address next,
                     Operand& to) {
  const bool accessed = from.mem.type != ZYDIS_MEMOP_TYPE_AGEN && !touches_no_memory(raw);
  to.kind = accessed ? Operand::Kind::kMemory : Operand::Kind::kAddress;
  to.value = from.mem.disp.value;
  if (from.mem.base == ZYDIS_REGISTER_RIP || from.mem.base == ZYDIS_REGISTER_EIP) {
    to.rip_relative = true;
    to.value += static_cast<std::int64_t>(next);
  } else if (from.mem.base == ZYDIS_REGISTER_R13D && raw.raw.modrm.mod == 0) {
    // A SIB byte without a base. Zydis 4.0 takes it for r13d, and leaves the displacement out.
    to.value = raw.raw.disp.value;
  } else {
    to.reg = describe_register(from.mem.base).reg;
  }
  const RegisterFacts index = describe_register(from.mem.index);
  to.index = index.reg;
  to.width = index.width;
  to.scale = from.mem.scale;
  if (raw.address_width == 32 && !to.reg && !to.index) to.value = static_cast<std::uint32_t>(to.value);
  if (from.mem.type == ZYDIS_MEMOP_TYPE_AGEN) return;
  if (from.mem.segment == ZYDIS_REGISTER_FS) to.segment = Segment::kFs;
  if (from.mem.segment == ZYDIS_REGISTER_GS) to.segment = Segment::kGs;
}

void add_operand(Instruction& instruction, const Operand& operand) {
  if (instruction.operand_count == Instruction::kMaxOperands) return;
  instruction.operand[instruction.operand_count++] = operand;
  if (operand.is_memory() && instruction.first_memory == 0)
    instruction.first_memory = instruction.operand_count;
  if (operand.reg.is_gpr()) instruction.used_gprs |= 1U << operand.reg.index;
  if (operand.index.is_gpr()) instruction.used_gprs |= 1U << operand.index.index;
  if (operand.written && operand.is_register() && operand.reg.is_gpr())
    instruction.written_gprs |= 1U << operand.reg.index;
}

void convert_operands(const ZydisDecodedInstruction& raw, std::span<const ZydisDecodedOperand> operands,
                      Instruction& instruction) {
  for (const ZydisDecodedOperand& from : operands) {
    if (from.encoding == ZYDIS_OPERAND_ENCODING_MASK) continue;
    Operand to{};
    to.size = (from.size + 7) / 8;
    if (raw.mnemonic == ZYDIS_MNEMONIC_VMOVQ && !instruction.operands().empty())
      to.size = 8;                                                                      // 16 in one EVEX form
    if (raw.mnemonic == ZYDIS_MNEMONIC_MOVSXD && raw.operand_width == 16) to.size = 2;  // as Intel reads it
    to.element = std::min(from.element_size / 8, 64);
    to.read = (from.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    to.written = (from.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    to.conditional = (from.actions & ZYDIS_OPERAND_ACTION_CONDWRITE) != 0;
    to.hidden = from.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (from.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const RegisterFacts facts = describe_register(from.reg.value);
      // The runtime's own state hangs on fs and gs.
      if (to.written && (from.reg.value == ZYDIS_REGISTER_FS || from.reg.value == ZYDIS_REGISTER_GS)) {
        instruction.flow = Flow::kUnsupported;
      }
      if (facts.reg.type == RegisterClass::kOther && to.hidden) continue;
      if (facts.reg.type == RegisterClass::kMmx) instruction.uses_x87 = true;
      to.kind = Operand::Kind::kRegister;
      to.reg = facts.reg;
      to.width = facts.width;
    } else if (from.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      convert_address(raw, from, instruction.next(), to);
      // Such an operand cannot be rewritten, so the segment's base has to go into a 64-bit base register.
      const bool is_fixed = to.hidden || to.index.type == RegisterClass::kVector;
      if (is_fixed && to.segment != Segment::kFlat && (instruction.address32 || !to.reg))
        instruction.flow = Flow::kUnsupported;
    } else {
      to.kind = Operand::Kind::kImmediate;
      to.value =
          from.imm.value.s + (from.imm.is_relative != 0 ? static_cast<std::int64_t>(instruction.next()) : 0);
    }
    add_operand(instruction, to);
  }
}

Encoding encoding_of(const ZydisDecodedInstruction& raw) {
  switch (raw.encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_EVEX: return Encoding::kEvex;
    case ZYDIS_INSTRUCTION_ENCODING_XOP: return Encoding::kVex3;
    case ZYDIS_INSTRUCTION_ENCODING_VEX: return raw.raw.vex.size == 2 ? Encoding::kVex2 : Encoding::kVex3;
    default: return Encoding::kLegacy;
  }
}

bool suppresses_faults(ZydisExceptionClass type) {
  constexpr std::array kWithout{
      ZYDIS_EXCEPTION_CLASS_E1NF, ZYDIS_EXCEPTION_CLASS_E2NF,  ZYDIS_EXCEPTION_CLASS_E3NF,
      ZYDIS_EXCEPTION_CLASS_E4NF, ZYDIS_EXCEPTION_CLASS_E5NF,  ZYDIS_EXCEPTION_CLASS_E6NF,
      ZYDIS_EXCEPTION_CLASS_E9NF, ZYDIS_EXCEPTION_CLASS_E10NF, ZYDIS_EXCEPTION_CLASS_E11NF};
  return std::find(kWithout.begin(), kWithout.end(), type) == kWithout.end();
}

// Four rotations of rdi that cancel, then an exchange of a register with itself that says what is asked.
bool decode_marker(std::span<const std::uint8_t> code, Instruction& instruction) {
  static constexpr std::array<std::uint8_t, 18> kPreamble{0x48, 0xC1, 0xC7, 0x03, 0x48, 0xC1,
                                                          0xC7, 0x0D, 0x48, 0xC1, 0xC7, 0x3D,
                                                          0x48, 0xC1, 0xC7, 0x33, 0x48, 0x87};
  if (code.size() <= kPreamble.size() || std::memcmp(code.data(), kPreamble.data(), kPreamble.size()) != 0) {
    return false;
  }
  switch (code[kPreamble.size()]) {
    case 0xDB: instruction.flow = Flow::kClientRequest; break;
    case 0xC9: instruction.flow = Flow::kGetUnwrapped; break;
    case 0xD2:
      instruction.flow = Flow::kCallUnwrapped;
      add_operand(instruction, {.size = 8,
                                .kind = Operand::Kind::kRegister,
                                .reg = {RegisterClass::kGpr, kRax},
                                .width = 8,
                                .read = true});
      break;
    default: return false;
  }
  instruction.length = kPreamble.size() + 1;
  instruction.mnemonic = instruction.is_call() ? ZYDIS_MNEMONIC_CALL : ZYDIS_MNEMONIC_NOP;
  return true;
}

Constants locate_constants(const ZydisDecodedInstruction& raw, const Instruction& instruction) {
  // A rotation may begin a marker.
  if (raw.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || instruction.address32 ||
      raw.raw.imm[1].size != 0 || raw.mnemonic == ZYDIS_MNEMONIC_ROL)
    return {};
  const auto& displacement = raw.raw.disp;
  const auto& immediate = raw.raw.imm[0];
  Constants constants;
  // The count of a shift decides what becomes of the flags, so it is a part of the form.
  const bool count_matters = immediate.size != 0 && (raw.meta.category == ZYDIS_CATEGORY_SHIFT ||
                                                     raw.meta.category == ZYDIS_CATEGORY_ROTATE);
  if (count_matters) return {.are_all_that_varies = displacement.size == 0};
  for (std::uint8_t index = 0; index < instruction.operand_count; ++index) {
    const Operand& operand = instruction.operand[index];
    if (operand.has_address() && !operand.hidden) {
      constants.displacement = {displacement.offset, static_cast<std::uint8_t>(displacement.size / 8), index,
                                true, operand.rip_relative};
    } else if (operand.is_immediate()) {
      constants.immediate = {immediate.offset, static_cast<std::uint8_t>(immediate.size / 8), index,
                             immediate.is_signed != 0, immediate.is_relative != 0};
    }
  }
  constants.are_all_that_varies =
      constants.displacement.size * 8 == displacement.size && constants.immediate.size * 8 == immediate.size;
  return constants;
}

}  // namespace

bool decode(std::span<const std::uint8_t> code, Address pc, Instruction& instruction, Constants& constants) {
  std::memset(static_cast<void*>(&instruction), 0, offsetof(Instruction, operand));
  instruction.pc = pc;
  if (decode_marker(code, instruction)) return true;

  ZydisDecoderContext context;
  ZydisDecodedInstruction raw;
  const ZyanStatus status = decode_as_host(code, context, raw);
  if (code.empty() || status == ZYDIS_STATUS_NO_MORE_DATA) return false;
  if (!ZYAN_SUCCESS(status)) {
    instruction.flow = Flow::kUnsupported;
    instruction.length = 1;
    instruction.bytes[0] = code[0];
    return true;
  }
  instruction.mnemonic = raw.mnemonic;
  instruction.category = raw.meta.category;
  instruction.length = raw.length;
  std::memcpy(instruction.bytes.data(), code.data(), raw.length);
  instruction.flow = flow_of(raw);
  const FlagUse flags = flag_use(raw);
  instruction.flags_read = flags.read;
  instruction.flags_written = flags.written;
  instruction.flags_touched = flags.touched;
  instruction.encoding = encoding_of(raw);
  instruction.condition = Condition(raw.opcode & 15);
  instruction.operand_size = raw.operand_width / 8;
  instruction.prefix_count = raw.raw.prefix_count;
  instruction.modrm_offset = (raw.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 ? raw.raw.modrm.offset : 0;
  instruction.immediate_size = (raw.raw.imm[0].size + raw.raw.imm[1].size) / 8;
  if (raw.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW) instruction.immediate_size = 1;
  instruction.address32 = raw.address_width == 32;
  instruction.repeated =
      (raw.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
  instruction.locked = (raw.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0;
  instruction.uses_x87 = raw.meta.category == ZYDIS_CATEGORY_X87_ALU ||
                         raw.meta.category == ZYDIS_CATEGORY_FCMOV || raw.meta.isa_ext == ZYDIS_ISA_EXT_MMX;
  if (instruction.encoding == Encoding::kEvex) {
    instruction.mask = raw.raw.evex.aaa;
    instruction.zeroing = raw.raw.evex.z != 0;
    instruction.broadcast = raw.raw.evex.b != 0 && raw.raw.modrm.mod != 3;
    // These read all of their memory operand, whatever class the decoder gives them.
    const bool reads_all = raw.mnemonic == ZYDIS_MNEMONIC_VDBPSADBW ||
                           raw.mnemonic == ZYDIS_MNEMONIC_VGF2P8AFFINEQB ||
                           raw.mnemonic == ZYDIS_MNEMONIC_VGF2P8AFFINEINVQB;
    instruction.masks_faults = !reads_all && suppresses_faults(raw.meta.exception_class);
  }
  if (raw.mnemonic == ZYDIS_MNEMONIC_NOP || raw.mnemonic == ZYDIS_MNEMONIC_SYSCALL) return true;

  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  const bool only_visible = is_stack_operation(raw) || instruction.flow == Flow::kBranch;
  const std::uint8_t count = only_visible ? raw.operand_count_visible : raw.operand_count;
  if (count != 0) ZydisDecoderDecodeOperands(&decoder(), &context, &raw, operands.data(), count);
  convert_operands(raw, {operands.data(), count}, instruction);
  constants = locate_constants(raw, instruction);
  return true;
}

bool decode(std::span<const std::uint8_t> code, Address pc, Instruction& instruction) {
  Constants unused;
  return decode(code, pc, instruction, unused);
}

std::string disassemble(std::span<const std::uint8_t> code, Address pc) {
  std::string listing;
  while (!code.empty()) {
    ZydisDisassembledInstruction text;
    const bool valid =
        ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, pc, code.data(), code.size(), &text));
    listing += fmt::format("{:8x}  {}\n", pc, valid ? static_cast<const char*>(text.text) : "(bad)");
    const int length = valid ? text.info.length : 1;
    code = code.subspan(length);
    pc += length;
  }
  return listing;
}

}  // namespace mylna::x86
