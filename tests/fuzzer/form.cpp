#include "form.h"

#include <fmt/core.h>
#include <regex.h>

#include <cstring>

namespace mylna::fuzzer {
namespace {

using Need = Form::Need;

std::uint16_t gpr_bit(int number) { return number == kNoRegister ? 0 : 1U << number; }

void patch(Decoded& part, int offset, int bits, std::int64_t value) {
  std::memcpy(&part.bytes[offset], &value, bits / 8);
  part.decode();
}

bool is_branch(const Decoded& part) { return part.raw.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE; }

bool is_state_image(const Decoded& part) {
  return part.is_named({"fnsave", "frstor", "fnstenv", "fldenv", "fxsave", "fxrstor", "xsave", "xrstor"});
}

FloatUnit unit_of(const Decoded& part) {
  if (part.name().starts_with('f')) return FloatUnit::kX87;
  const auto operands = part.operands();
  const bool names_mmx = std::any_of(operands.begin(), operands.end(), [](const ZydisDecodedOperand& each) {
    return each.type == ZYDIS_OPERAND_TYPE_REGISTER &&
           ZydisRegisterGetClass(each.reg.value) == ZYDIS_REGCLASS_MMX;
  });
  return names_mmx || part.is_named({"emms", "cvtpi2"}) ? FloatUnit::kMmx : FloatUnit::kUnused;
}

// No two purposes share a register, and no earlier instruction changes it.
bool fix_gpr(Form& form, std::uint16_t wanted) {
  const bool is_free = (wanted & (form.fixed_gprs | form.written_gprs)) == 0;
  form.fixed_gprs |= wanted;
  return is_free;
}

// Where no register can steer the address, the displacement does.
bool aim_displacement(const Form& form, Decoded& part, Access& access, bool is_relative, Random& random) {
  const auto [value, bits, offset] = part.raw.raw.disp;
  const std::uint64_t rip = is_relative ? form.routine.entry + form.code.size() + part.raw.length : 0;
  const int misalignment = random.one_in(8) && !access.is_atomic ? random.below(16) : 0;
  const auto aimed = static_cast<std::int64_t>(form.routine.arena->window() + kDataStart + 64 +
                                               64 * random.below(2) + misalignment - access.offset - rip);
  if (bits < 64 && aimed != static_cast<std::int32_t>(aimed)) return false;
  patch(part, offset, bits, aimed);
  access.offset += part.raw.raw.disp.value + static_cast<std::int64_t>(rip);
  return true;
}

bool add_access(Form& form, Decoded& part, int number, Random& random) {
  const ZydisDecodedOperand& operand = part.operand[number];
  const bool is_vector = operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB;
  const std::string_view name = part.name();
  Access access{.base = gpr_number(operand.mem.base),
                .index = is_vector ? ZydisRegisterGetId(operand.mem.index) : gpr_number(operand.mem.index),
                .scale = std::max<int>(operand.mem.scale, 1),
                .size = std::clamp(operand.size / 8, 1, 64),
                .index_lane = !is_vector                                  ? 0
                              : name.find("rq") != std::string_view::npos ? 8
                                                                          : 4,
                .address32 = part.raw.address_width == 32,
                .is_spread = is_vector || form.need == Need::kCount || form.need == Need::kBitOffset ||
                             form.need == Need::kTableIndex,
                .is_atomic = (part.raw.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 || name == "xchg"};
  if (name == "xlat") access.index = kNoRegister;
  if (operand.mem.segment == ZYDIS_REGISTER_FS) access.offset = kFsBase;
  if (operand.mem.segment == ZYDIS_REGISTER_GS) access.offset = kGsBase;
  form.routine.uses_fs |= operand.mem.segment == ZYDIS_REGISTER_FS;
  if (access.address32 && !form.routine.arena->is_low()) return false;
  // docs/instructions.md lists these as refused.
  const bool is_fixed = is_vector || operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
  if (access.offset != 0 && is_fixed && (access.address32 || access.base == kNoRegister)) return false;
  if (access.base == kRsp) {
    if (access.offset != 0 || access.is_spread || access.is_atomic) return false;
    patch(part, part.raw.raw.disp.offset, part.raw.raw.disp.size,
          random.below(3) * (random.one_in(2) ? 16 : 1));
    if (operand.mem.disp.value > 64) return false;
  }
  if (access.base == kNoRegister && (access.index == kNoRegister || is_vector)) {
    if (!aim_displacement(form, part, access, operand.mem.base != ZYDIS_REGISTER_NONE, random)) return false;
  } else {
    access.offset += operand.mem.disp.value;
    if (access.is_atomic && (access.base == access.index || access.base == kNoRegister)) return false;
  }
  form.accesses.push_back(access);
  return fix_gpr(form, (gpr_bit(access.base) | (is_vector ? 0 : gpr_bit(access.index))) & ~gpr_bit(kRsp));
}

bool add_need(Form& form, Decoded& part, Random& random) {
  const auto need = [&form](Need what, int gpr = kNoRegister) {
    form.need = what;
    form.needed_gpr = gpr;
    return form.parts.empty() && gpr != kRsp && fix_gpr(form, gpr_bit(gpr));
  };
  const auto& immediate = part.raw.raw.imm;
  const ZydisDecodedOperand& first = part.operand[0];
  if (is_branch(part)) {
    constexpr int kSkipped = 3;
    const auto prefixes = part.code().first(part.raw.raw.prefix_count);
    if (std::count(prefixes.begin(), prefixes.end(), 0x66) != 0) return false;  // Intel and AMD differ
    form.branch_target = form.routine.entry + form.code.size() + part.raw.length + kSkipped;
    patch(part, immediate[0].offset, immediate[0].size, immediate[0].is_relative != 0 ? kSkipped : 8);
    if (immediate[0].is_relative != 0) return true;
    if (part.is_named({"call"})) form.routine.undefined_flags = kArithmeticFlags;  // dead, as the ABI says
    return need(Need::kTarget,
                first.type == ZYDIS_OPERAND_TYPE_REGISTER ? gpr_number(first.reg.value) : kNoRegister);
  }
  if (part.raw.meta.category == ZYDIS_CATEGORY_STRINGOP) {
    if (random.one_in(3)) form.code.push_back(0xFD);  // std
    return need(Need::kCount, kRcx);
  }
  if (part.is_named({"bt"}) && first.type == ZYDIS_OPERAND_TYPE_MEMORY && immediate[0].size == 0)
    return need(Need::kBitOffset, gpr_number(part.operand[1].reg.value));
  if (part.is_named({"enter"})) {
    patch(part, immediate[0].offset, immediate[0].size, 8 * random.below(4));
    patch(part, immediate[1].offset, immediate[1].size, random.below(4));
  }
  if (part.is_named({"enter", "leave"})) return need(Need::kFrame, kRbp);
  if (part.is_named({"xlat"})) return need(Need::kTableIndex, kRax);
  if (part.is_named({"popf"})) return need(Need::kFlagsImage);
  // An earlier instruction might change the vector of indices.
  return form.parts.empty() || !part.is_named({"vgather", "vpgather", "vscatter", "vpscatter"});
}

// Under Memcheck a constant is taken for the size of a frame, so it stays small.
bool add_stack_pointer_write(Form& form, Decoded& part, Random& random) {
  const auto& raw = part.raw.raw;
  if (part.is_named({"add", "sub"})) patch(part, raw.imm[0].offset, raw.imm[0].size, random.below(129) - 64);
  if (part.is_named({"lea"})) patch(part, raw.disp.offset, raw.disp.size, random.below(129) - 64);
  form.routine.sets_stack_pointer = true;
  form.propagates = false;
  return !form.routine.calls_or_returns;
}

bool propagates(const Form& form, const Decoded& part) {
  const bool is_first = form.parts.empty();
  const bool repeats = (part.raw.attributes & (ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
  const bool is_locked = (part.raw.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0;
  return !is_branch(part) && !repeats && !part.is_named({"fldcw", "ldmxcsr", "vldmxcsr"}) &&
         !(is_locked && part.is_named({"cmpxchg"})) &&
         (is_first || !(is_masked_store(part) || part.is_named({"fnstsw", "stmxcsr", "vstmxcsr"})));
}

// False if the instruction does not fit, and then the form is spoilt.
bool append(Form& form, Decoded part, Random& random) {
  const FloatUnit unit = unit_of(part);
  if (form.routine.unit == FloatUnit::kUnused) form.routine.unit = unit;
  if (unit != FloatUnit::kUnused && unit != form.routine.unit) return false;
  // The result of a 16-bit bswap is left open.
  if (is_state_image(part) || (part.is_named({"bswap"}) && part.raw.operand_width == 16)) return false;
  if ((part.raw.cpu_flags->tested & form.routine.undefined_flags) != 0 || !add_need(form, part, random))
    return false;
  std::uint16_t written = 0;
  for (int number = 0; number < part.raw.operand_count; ++number) {
    const ZydisDecodedOperand& operand = part.operand[number];
    const bool hidden = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
        (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
      const int gpr = gpr_number(operand.reg.value);
      if (gpr == kRsp && !hidden && !add_stack_pointer_write(form, part, random)) return false;
      form.routine.uses_stack |= gpr == kRsp;
      written |= gpr_bit(gpr);
    }
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) continue;
    if (hidden && (gpr_number(operand.mem.base) == kRsp || form.need == Need::kFrame)) continue;
    if (!add_access(form, part, number, random)) return false;
  }
  // On AMD it exchanges the two.
  if (part.is_named({"pause"}) && part.raw.raw.rex.B != 0) written |= gpr_bit(kRax) | gpr_bit(8);
  form.written_gprs |= written | (is_branch(part) ? gpr_bit(15) : 0);
  form.routine.undefined_flags |= part.raw.cpu_flags->undefined & kArithmeticFlags;
  const ZydisAccessedFlags& flags = *part.raw.cpu_flags;
  form.routine.written_flags |=
      (flags.modified | flags.set_0 | flags.set_1 | flags.undefined) & kArithmeticFlags;
  form.routine.calls_or_returns |= part.is_named({"call", "ret"});
  form.propagates &= propagates(form, part);
  form.code.insert(form.code.end(), part.code().begin(), part.code().end());
  if (is_branch(part)) form.code.insert(form.code.end(), {0x49, 0xF7, 0xD7});  // not r15
  form.parts.push_back(part);
  return true;
}

void try_to_append(Form& form, const Mnemonic& mnemonic, Random& random) {
  for (int attempt = 0; attempt < 400; ++attempt) {
    const std::optional<Decoded> part = try_encoding(mnemonic, Features::kOfHost, random);
    if (!part) continue;
    if (Form longer = form; append(longer, *part, random)) {
      form = std::move(longer);
      return;
    }
    attempt += 20;
  }
}

}  // namespace

int gpr_number(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(whole) : kNoRegister;
}

bool is_masked_store(const Decoded& part) {
  const bool stores = part.raw.operand_count != 0 && part.operand[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
  return part.is_named({"maskmov", "vmaskmovdqu"}) ||
         (stores && (part.is_named({"vmaskmov", "vpmaskmov"}) || part.raw.avx.mask.reg > ZYDIS_REGISTER_K0));
}

std::string Form::text() const {
  std::string line;
  for (const Decoded& part : parts) {
    line += (line.empty() ? "" : "; ") + part.text() + " <";
    for (const std::uint8_t byte : part.code()) line += fmt::format("{:02x}", byte);
    line += '>';
  }
  return line;
}

FormGenerator::FormGenerator(const std::string& only) : all_(list_mnemonics(Features::kOfHost)) {
  Random random(0);
  for (const Mnemonic& mnemonic : all_) {
    std::optional<Decoded> sample;
    while (!sample) sample = try_encoding(mnemonic, Features::kOfHost, random);
    const ZydisISAExt extension = sample->raw.meta.isa_ext;
    if (extension == ZYDIS_ISA_EXT_BASE || extension == ZYDIS_ISA_EXT_LONGMODE) common_.push_back(mnemonic);
    if (sample->is_named({"mov", "vmov", "push", "pop"})) moves_.push_back(mnemonic);
    if (mnemonic.id == ZYDIS_MNEMONIC_MOV) moves_.insert(moves_.end(), 16, mnemonic);
  }
  if (only.empty()) return;
  regex_t pattern;
  if (regcomp(&pattern, ("^(" + only + ")$").c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    throw std::invalid_argument(only + " is no regular expression");
  std::erase_if(all_, [&pattern](const Mnemonic& each) {
    return regexec(&pattern, ZydisMnemonicGetString(each.id), 0, nullptr, 0) != 0;
  });
  regfree(&pattern);
  if (all_.empty()) throw std::invalid_argument("this processor has no mnemonic that matches " + only);
}

Form FormGenerator::generate(std::uint64_t number, const Arena& arena, std::uint64_t entry,
                             Random& random) const {
  Form form{.routine = {.arena = &arena, .entry = entry}};
  const auto any = [&]() -> const Mnemonic& {
    return random.pick(random.one_in(2) ? common_ : random.one_in(2) ? moves_ : all_);
  };
  if (number % 2 == 0) try_to_append(form, all_[number / 2 % all_.size()], random);
  while (form.parts.empty()) try_to_append(form, any(), random);
  for (int more = number % 4 == 3 ? 1 + random.below(4) : 0;
       more > 0 && form.need == Need::kNothing && !form.routine.sets_stack_pointer; --more)
    try_to_append(form, any(), random);
  // Instrumentation differs where the flags are dead.
  if (random.one_in(4)) {
    form.code.insert(form.code.end(), {0x48, 0x39, 0xE4});  // cmp rsp, rsp
    form.routine.written_flags = kArithmeticFlags;
  }
  form.code.insert(form.code.end(), {0xFF, 0x25, 0, 0, 0, 0});  // jmp [rip]
  for (int byte = 0; byte < 8; ++byte) form.code.push_back(exit_address() >> 8 * byte);
  return form;
}

}  // namespace mylna::fuzzer
