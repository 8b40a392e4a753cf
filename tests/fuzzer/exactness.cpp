#include "exactness.h"

namespace mylna::fuzzer {
namespace {

// With or without the v of the VEX form.
bool has_stem(const Decoded& instruction, std::initializer_list<std::string_view> stems) {
  const std::string_view name = instruction.name().substr(instruction.name().starts_with('v') ? 1 : 0);
  return std::any_of(stems.begin(), stems.end(),
                     [name](std::string_view stem) { return name.starts_with(stem); });
}

}  // namespace

bool must_be_exact(const Decoded& instruction) {
  const std::string_view name = instruction.name();
  const auto operands = instruction.operands();
  const bool names_rsp = std::any_of(operands.begin(), operands.end(), [](const ZydisDecodedOperand& each) {
    return each.type == ZYDIS_OPERAND_TYPE_REGISTER &&
           (each.reg.value == ZYDIS_REGISTER_RSP || each.reg.value == ZYDIS_REGISTER_ESP);
  });
  if (names_rsp && has_stem(instruction, {"pbroadcast"})) return false;
  if (name == "pop" || name == "or") return true;
  if (has_stem(instruction, {"pmovs", "pmovus"}))
    return has_stem(instruction, {"pmovsx"});  // the rest saturate
  if (has_stem(instruction, {"pshufbitqmb", "shld", "shrd", "pushf"})) return false;
  return has_stem(
      instruction,
      {"mov",       "cmov",       "xchg",     "bswap",    "push",        "popf",    "lods",    "stos",
       "xlat",      "cbw",        "cwd",      "cdq",      "cqo",         "lahf",    "sahf",    "and",
       "orp",       "xor",        "not",      "shl",      "shr",         "sar",     "rol",     "ror",
       "bzhi",      "bextr",      "pdep",     "pext",     "pand",        "por",     "pxor",    "pternlog",
       "pmov",      "lddqu",      "maskmov",  "pmaskmov", "punpck",      "unpck",   "shuf",    "pshuf",
       "perm",      "palignr",    "align",    "pinsr",    "insertps",    "insertf", "inserti", "extract",
       "broadcast", "pbroadcast", "blend",    "pblend",   "psll",        "psrl",    "psra",    "prol",
       "pror",      "pshld",      "pshrd",    "compress", "pcompress",   "expand",  "pexpand", "gather",
       "pgather",   "scatter",    "pscatter", "zero",     "kmov",        "kand",    "kor",     "kxor",
       "kxnor",     "knot",       "kshift",   "kunpck",   "pmultishift", "leave"});
}

bool is_control(const Decoded& instruction, const ZydisDecodedOperand& operand) {
  if (operand.encoding == ZYDIS_OPERAND_ENCODING_MASK) return true;
  if (has_stem(instruction, {"cmov"}))
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value == ZYDIS_REGISTER_RFLAGS;
  const int last = instruction.raw.operand_count_visible - 1;
  if (last < 0 || instruction.operand[last].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return false;
  if (has_stem(instruction, {"blendv", "pblendv"})) return operand.id == instruction.raw.operand_count - 1;
  if (has_stem(instruction, {"permi2"})) return operand.id == 0;
  if (has_stem(instruction, {"permil", "pshufb", "psll", "psrl", "psra", "prol", "pror", "pshld", "pshrd",
                             "shl", "shr", "sar", "rol", "ror", "bzhi", "bextr", "pdep", "pext"}))
    return operand.id == last;
  const int first_source = instruction.raw.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ? 2 : 1;
  return has_stem(instruction, {"perm", "maskmov", "pmaskmov", "pmultishift"}) && operand.id == first_source;
}

}  // namespace mylna::fuzzer
