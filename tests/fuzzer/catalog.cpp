#include "catalog.h"

#include <map>

#include "extensions.h"

namespace mylna::fuzzer {
namespace {

using Space = Opcode::Space;

const ZydisDecoder& long_mode_decoder() {
  static const ZydisDecoder instance = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return made;
  }();
  return instance;
}

// Registers are numbered from 0 to 31; each encoding takes the bits that it has room for.
struct OperandFields {
  int reg, rm, third, mod, sib = 0x28;
  int mask, zeroing, broadcast;
  bool rex, short_vex;
  std::vector<std::uint8_t> prefixes;
};

void encode(const Opcode& opcode, const OperandFields& fields, std::uint8_t* next) {
  constexpr std::array<std::uint8_t, 4> kPrefixes{0, 0x66, 0xF3, 0xF2};
  next = std::copy(fields.prefixes.begin(), fields.prefixes.end(), next);
  const int extensions = (fields.reg >> 3 & 1) << 2 | (fields.rm >> 4 & 1) << 1 | (fields.rm >> 3 & 1);
  const int selector = opcode.wide << 7 | (~fields.third & 15) << 3 | opcode.prefix;
  if (opcode.space == Space::kLegacy) {
    if (opcode.prefix != 0) *next++ = kPrefixes[opcode.prefix];
    if (fields.rex || opcode.wide != 0) *next++ = 0x40 | opcode.wide << 3 | extensions;
    if (opcode.map != 0) *next++ = 0x0F;
    if (opcode.map > 1) *next++ = opcode.map == 2 ? 0x38 : 0x3A;
  } else if (opcode.space == Space::kEvex) {
    *next++ = 0x62;
    *next++ = (~extensions & 7) << 5 | (~fields.reg & 16) | opcode.map;
    *next++ = selector | 4;
    *next++ = fields.zeroing << 7 | opcode.length << 5 | fields.broadcast << 4 | (~fields.third & 16) >> 1 |
              fields.mask;
  } else if (fields.short_vex && opcode.map == 1 && opcode.wide == 0) {
    *next++ = 0xC5;
    *next++ = (~extensions & 4) << 5 | selector | opcode.length << 2;
  } else {
    *next++ = 0xC4;
    *next++ = (~extensions & 7) << 5 | opcode.map;
    *next++ = selector | opcode.length << 2;
  }
  *next++ = opcode.byte;
  *next++ = fields.mod << 6 | (fields.reg & 7) << 3 | (fields.rm & 7);
  *next = fields.sib;
}

bool names_system_register(const ZydisDecodedOperand& operand) {
  if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) return false;
  const ZydisRegisterClass type = ZydisRegisterGetClass(operand.reg.value);
  return type == ZYDIS_REGCLASS_SEGMENT || type == ZYDIS_REGCLASS_CONTROL || type == ZYDIS_REGCLASS_DEBUG;
}

bool is_admitted(const Decoded& decoded, Features features) {
  const ZydisDecodedInstruction& raw = decoded.raw;
  switch (raw.meta.category) {
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_SEGOP:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_SYSTEM: return false;
    default: break;
  }
  const auto operands = decoded.operands();
  return is_fuzzed(raw.meta.isa_set, features) && (raw.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) == 0 &&
         raw.meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
         !decoded.is_named({"sys", "int", "iret", "cli", "sti", "hlt", "rsm", "ud", "cpuid", "xgetbv"}) &&
         std::none_of(operands.begin(), operands.end(), names_system_register);
}

void offer(Opcode opcode, Features features, std::map<ZydisMnemonic, std::vector<Opcode>>& found) {
  // The x87 opcodes and those of 0F AE use all of the ModRM byte.
  const bool whole_modrm = opcode.space == Space::kLegacy &&
                           (opcode.map == 0 ? (opcode.byte & 0xF8) == 0xD8 : opcode.byte == 0xAE);
  Decoded decoded;
  for (const int mod : {0, 3}) {
    for (int reg = 0; reg < 8; ++reg) {
      for (int rm = 0; rm < 8; ++rm) {
        if (rm != 4 && !(whole_modrm && mod == 3)) continue;
        decoded.bytes = {};
        // Gathers need a mask, and some instructions refuse one.
        bool valid = false;
        for (int mask = 0; mask <= (opcode.space == Space::kEvex && mod == 0 ? 1 : 0) && !valid; ++mask) {
          encode(opcode, {.reg = reg, .rm = rm, .mod = mod, .mask = mask}, decoded.bytes.data());
          valid = decoded.decode();
        }
        if (!valid || decoded.raw.opcode != opcode.byte || !is_admitted(decoded, features)) continue;
        opcode.modrm = mod << 6 | reg << 3 | rm;
        found[decoded.raw.mnemonic].push_back(opcode);
      }
    }
  }
}

OperandFields random_fields(const Opcode& opcode, Random& random) {
  const int registers = random.one_in(3) ? 8 : opcode.space == Space::kEvex || random.one_in(2) ? 32 : 16;
  const int common = random.below(registers);
  const bool repeats = random.one_in(6);
  const auto any_register = [&] { return repeats && !random.one_in(4) ? common : random.below(registers); };
  OperandFields fields{.reg = any_register(),
                       .rm = any_register(),
                       .third = random.one_in(4) ? 0 : any_register(),
                       .mod = opcode.modrm >> 6 == 3 ? 3 : random.below(3),
                       .sib = random.one_in(8) ? 0x25 : random.below(256),
                       .mask = random.one_in(3) ? 0 : random.below(8),
                       .zeroing = random.one_in(3) ? 1 : 0,
                       .broadcast = random.one_in(4) ? 1 : 0,
                       .rex = random.one_in(2),
                       .short_vex = random.one_in(2)};
  if (random.one_in(3)) fields.reg = (fields.reg & ~7) | (opcode.modrm >> 3 & 7);
  if (random.one_in(4)) fields.rm = (fields.rm & ~7) | (opcode.modrm & 7);
  if (fields.mod != 3 && random.one_in(5)) {  // relative to rip
    fields.mod = 0;
    fields.rm = (fields.rm & ~7) | 5;
  }
  if (fields.mod != 3 && random.one_in(12)) {  // a SIB byte without a base
    fields.mod = 0;
    fields.rm = (fields.rm & ~7) | 4;
    fields.sib = (fields.sib & ~7) | 5;
  }
  for (const std::uint8_t prefix : {0x64, 0x65, 0x67, 0x2E, 0xF0, 0x66}) {
    if (random.one_in(14)) fields.prefixes.push_back(prefix);
  }
  return fields;
}

}  // namespace

bool Decoded::decode() {
  ZydisDecoderContext context;
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeInstruction(&long_mode_decoder(), &context, bytes.data(), bytes.size(), &raw)))
    return false;
  if (raw.operand_count == 0) return true;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&long_mode_decoder(), &context, &raw, operand.data(),
                                               raw.operand_count)))
    return false;
  // Zydis 4.0 takes a 32-bit address without a base for one based on r13d, if the extension bit is set.
  for (ZydisDecodedOperand& each : std::span(operand).first(raw.operand_count)) {
    if (each.type != ZYDIS_OPERAND_TYPE_MEMORY || each.mem.base != ZYDIS_REGISTER_R13D ||
        raw.raw.modrm.mod != 0)
      continue;
    each.mem.base = ZYDIS_REGISTER_NONE;
    each.mem.disp = {ZYAN_TRUE, raw.raw.disp.value};
  }
  return true;
}

std::string Decoded::text() const {
  ZydisFormatter formatter;
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  std::array<char, 200> line{};
  ZydisFormatterFormatInstruction(&formatter, &raw, operand.data(), raw.operand_count_visible, line.data(),
                                  line.size(), ZYDIS_RUNTIME_ADDRESS_NONE, nullptr);
  return line.data();
}

std::vector<Mnemonic> list_mnemonics(Features features) {
  struct Extent {
    Space space;
    std::vector<std::uint8_t> maps;
    std::uint8_t lengths;
  };
  std::map<ZydisMnemonic, std::vector<Opcode>> found;
  for (const Extent& extent : {Extent{Space::kLegacy, {0, 1, 2, 3}, 1}, Extent{Space::kVex, {1, 2, 3}, 2},
                               Extent{Space::kEvex, {1, 2, 3, 5, 6}, 3}}) {
    for (const std::uint8_t map : extent.maps) {
      if (map > 3 && !is_fuzzed(ZYDIS_ISA_SET_AVX512_FP16_512, features)) continue;
      for (int rest = 0; rest < extent.lengths << 11; ++rest) {
        const auto field = [rest](int first, int mask) {
          return static_cast<std::uint8_t>(rest >> first & mask);
        };
        offer({extent.space, map, field(8, 3), field(10, 1), field(11, 3), field(0, 255)}, features, found);
      }
    }
  }
  std::vector<Mnemonic> mnemonics;
  for (auto& [id, opcodes] : found) mnemonics.push_back({id, std::move(opcodes)});
  return mnemonics;
}

std::optional<Decoded> try_encoding(const Mnemonic& mnemonic, Features features, Random& random) {
  const Opcode& opcode = random.pick(mnemonic.opcodes);
  Decoded decoded;
  for (std::uint8_t& byte : decoded.bytes) byte = random.next();
  encode(opcode, random_fields(opcode, random), decoded.bytes.data());
  if (!decoded.decode() || decoded.raw.mnemonic != mnemonic.id) return std::nullopt;
  if (const auto& immediate = decoded.raw.raw.imm[0]; immediate.size != 0 && random.one_in(2)) {
    std::fill_n(&decoded.bytes[immediate.offset], immediate.size / 8, 0);
    decoded.bytes[immediate.offset] = random.below(random.one_in(2) ? 4 : 66);
  }
  return decoded.decode() && is_admitted(decoded, features) ? std::optional(decoded) : std::nullopt;
}

}  // namespace mylna::fuzzer
