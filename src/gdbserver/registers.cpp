#include "gdbserver/registers.h"

#include <fmt/core.h>

#include <cstring>
#include <vector>

#include "gdbserver/connection.h"
#include "guest/vector_state.h"
#include "os/kernel.h"
#include "x86/cpu.h"
#include "x86/user_mode.h"

namespace mylna::gdbserver {
namespace {

enum class Home : std::uint8_t { kRegisters, kExtended, kTagWord, kConstant, kShadow };

struct RegisterRow {
  std::string_view feature;
  std::string name;
  std::size_t bytes;
  std::string_view type;
  Home home;
  std::int64_t place;      // an offset, or the constant
  int component = 0;       // of xsave
  std::size_t stored = 0;  // the bytes that it has there, if fewer
  x86::Register shadowed{};
};

constexpr std::size_t kAbridgedTagsOffset = 4;

constexpr std::string_view kFlagsType =
    R"(<flags id="i386_eflags" size="4"><field name="CF" start="0" end="0"/>)"
    R"(<field name="PF" start="2" end="2"/><field name="AF" start="4" end="4"/>)"
    R"(<field name="ZF" start="6" end="6"/><field name="SF" start="7" end="7"/>)"
    R"(<field name="IF" start="9" end="9"/><field name="DF" start="10" end="10"/>)"
    R"(<field name="OF" start="11" end="11"/></flags>)";
constexpr std::string_view kVectorType =
    R"(<vector id="v4f" type="ieee_single" count="4"/><vector id="v2d" type="ieee_double" count="2"/>)"
    R"(<vector id="v16i8" type="int8" count="16"/><vector id="v8i16" type="int16" count="8"/>)"
    R"(<vector id="v4i32" type="int32" count="4"/><vector id="v2i64" type="int64" count="2"/>)"
    R"(<vector id="v2ui128" type="uint128" count="2"/>)"
    R"(<union id="vec128"><field name="v4_float" type="v4f"/><field name="v2_double" type="v2d"/>)"
    R"(<field name="v16_int8" type="v16i8"/><field name="v8_int16" type="v8i16"/>)"
    R"(<field name="v4_int32" type="v4i32"/><field name="v2_int64" type="v2i64"/>)"
    R"(<field name="uint128" type="uint128"/></union>)";

std::vector<RegisterRow> make_register_rows() {
  using guest::Registers;
  std::vector<RegisterRow> rows;
  std::string_view feature = "core";
  const auto add = [&](std::string name, std::size_t bytes, std::string_view type, Home home,
                       std::int64_t place, int component = 0, std::size_t stored = 0) {
    rows.push_back(
        {feature, std::move(name), bytes, type, home, place, component, stored == 0 ? bytes : stored});
  };
  constexpr std::array kNames{"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"};
  for (const int index : {0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15}) {
    add(index < 8 ? kNames[index] : fmt::format("r{}", index), 8,
        index == x86::kRsp || index == x86::kRbp ? "data_ptr" : "int64", Home::kRegisters, 8 * index);
  }
  add("rip", 8, "code_ptr", Home::kRegisters, offsetof(Registers, rip));
  add("eflags", 4, "i386_eflags", Home::kRegisters, offsetof(Registers, rflags));
  add("cs", 4, "int32", Home::kConstant, 0x33);
  add("ss", 4, "int32", Home::kConstant, 0x2B);
  for (const char* name : {"ds", "es", "fs", "gs"}) add(name, 4, "int32", Home::kConstant, 0);
  for (int index = 0; index < 8; ++index)
    add(fmt::format("st{}", index), 10, "i387_ext", Home::kExtended, guest::kX87Offset + 16 * index);
  add("fctrl", 4, "int", Home::kExtended, 0, 0, 2);
  add("fstat", 4, "int", Home::kExtended, 2, 0, 2);
  add("ftag", 4, "int", Home::kTagWord, kAbridgedTagsOffset);
  // These would name host code.
  for (const char* name : {"fiseg", "fioff", "foseg", "fooff", "fop"})
    add(name, 4, "int", Home::kConstant, 0);
  feature = "sse";
  for (int index = 0; index < 16; ++index)
    add(fmt::format("xmm{}", index), 16, "vec128", Home::kRegisters, offsetof(Registers, xmm) + 16 * index);
  add("mxcsr", 4, "int", Home::kExtended, 24, 1);
  feature = "linux";
  add("orig_rax", 8, "int", Home::kConstant, -1);
  feature = "segments";
  add("fs_base", 8, "int", Home::kRegisters, offsetof(Registers, fs_base));
  add("gs_base", 8, "int", Home::kRegisters, offsetof(Registers, gs_base));

  const x86::HostCpu& cpu = x86::host_cpu();
  const auto add_bank = [&](std::string_view stem, std::string_view suffix, int first, int count,
                            std::size_t bytes, std::string_view type, int start, int stride, int component) {
    for (int index = 0; index < count; ++index) {
      add(fmt::format("{}{}{}", stem, first + index, suffix), bytes, type, Home::kExtended,
          start + stride * index, component);
    }
  };
  feature = "avx";
  if (cpu.has_avx) add_bank("ymm", "h", 0, 16, 16, "uint128", cpu.ymm_high_offset, 16, 2);
  if (!cpu.has_avx512) return rows;
  feature = "avx512";
  add_bank("xmm", "", 16, 16, 16, "vec128", cpu.zmm16_offset, 64, 7);
  add_bank("ymm", "h", 16, 16, 16, "uint128", cpu.zmm16_offset + 16, 64, 7);
  add_bank("k", "", 0, 8, 8, "uint64", cpu.mask_offset, 8, 5);
  add_bank("zmm", "h", 0, 16, 32, "v2ui128", cpu.zmm_high_offset, 32, 6);
  add_bank("zmm", "h", 16, 16, 32, "v2ui128", cpu.zmm16_offset + 32, 64, 7);
  return rows;
}

// Named as in Valgrind's manual, for the general registers and ymm0 to ymm15.
std::vector<RegisterRow> with_shadow_rows(std::vector<RegisterRow> rows) {
  const auto add = [&](const std::string& name, x86::RegisterClass type, std::int64_t index, int first_byte) {
    const bool is_gpr = type == x86::RegisterClass::kGpr;
    rows.push_back({.feature = "shadow",
                    .name = name + "s1",
                    .bytes = is_gpr ? 8U : 16U,
                    .type = is_gpr ? "uint64" : "uint128",
                    .home = Home::kShadow,
                    .place = first_byte,
                    .shadowed = {type, static_cast<std::uint8_t>(index)}});
  };
  for (int index = 0; index < 16; ++index) {
    add(rows[index].name, x86::RegisterClass::kGpr, rows[index].place / 8, 0);
    add(fmt::format("xmm{}", index), x86::RegisterClass::kVector, index, 0);
    if (x86::host_cpu().has_avx) add(fmt::format("ymm{}h", index), x86::RegisterClass::kVector, index, 16);
  }
  return rows;
}

const std::vector<RegisterRow>& register_rows() {
  static const std::vector<RegisterRow> rows = os::process().options.vgdb_shadow_registers
                                                   ? with_shadow_rows(make_register_rows())
                                                   : make_register_rows();
  return rows;
}

// Null if the value is still in another processor's register.
std::uint8_t* storage_of(guest::Thread& thread, const RegisterRow& row) {
  if (row.home == Home::kRegisters) return reinterpret_cast<std::uint8_t*>(&thread.regs) + row.place;
  return thread.extended_saved ? thread.extended.data() + row.place : nullptr;
}

}  // namespace

std::size_t register_count() { return register_rows().size(); }

std::string target_description() {
  std::string xml =
      R"(<?xml version="1.0"?><target><architecture>i386:x86-64</architecture><osabi>GNU/Linux</osabi>)";
  std::string_view feature;
  for (const RegisterRow& row : register_rows()) {
    if (row.feature != feature) {
      xml += fmt::format(R"({}<feature name="org.gnu.gdb.i386.{}">{})", feature.empty() ? "" : "</feature>",
                         row.feature,
                         row.feature == "core"  ? kFlagsType
                         : row.type == "vec128" ? kVectorType
                                                : "");
      feature = row.feature;
    }
    xml += fmt::format(R"(<reg name="{}" bitsize="{}" type="{}"{}/>)", row.name, 8 * row.bytes, row.type,
                       row.home == Home::kShadow ? R"( save-restore="no")" : "");
  }
  return xml + "</feature></target>";
}

std::string read_register(guest::Thread& thread, std::size_t number) {
  const RegisterRow& row = register_rows()[number];
  std::array<std::uint8_t, 32> value{};
  if (row.home == Home::kConstant) {
    std::memcpy(value.data(), &row.place, sizeof row.place);
  } else if (row.home == Home::kShadow) {
    std::array<std::uint8_t, 64> bits{};
    os::tool().read_register_shadow(thread, row.shadowed, bits);
    std::memcpy(value.data(), bits.data() + row.place, row.bytes);
  } else if (const std::uint8_t* storage = storage_of(thread, row); storage == nullptr) {
    return std::string(2 * row.bytes, 'x');
  } else if (row.home == Home::kTagWord) {
    for (int index = 0; index < 8; ++index)
      value[index / 4] |= ((*storage >> index & 1) != 0 ? 0 : 3) << index % 4 * 2;
  } else {
    std::memcpy(value.data(), storage, row.stored);
  }
  return to_hex(std::span(value).first(row.bytes));
}

bool write_register(guest::Thread& thread, std::size_t number, std::string_view bytes) {
  const RegisterRow& row = register_rows()[number];
  if (bytes.size() != row.bytes) return false;
  // gdb writes all registers back after a call, and that must not make undefined ones defined.
  if (row.home == Home::kConstant || to_hex(bytes) == read_register(thread, number)) return true;
  if (row.home == Home::kShadow) return false;
  std::uint8_t* storage = storage_of(thread, row);
  if (storage == nullptr) return false;
  const std::uint64_t old_flags = thread.regs.rflags;
  if (row.home == Home::kTagWord) {
    *storage = 0;
    for (int index = 0; index < 8; ++index)
      *storage |= ((bytes[index / 4] >> index % 4 * 2 & 3) != 3) << index;
  } else {
    std::memcpy(storage, bytes.data(), row.stored);
  }
  if (row.home != Home::kRegisters) {
    thread.extended[guest::kLegacyImageSize] |= 1U << row.component;
    guest::load_extended_image(thread, guest::extended_image(thread));
  } else if (row.place < 8 * x86::kGprCount) {
    os::tool().on_register_written(thread, x86::Gpr(row.place / 8));
  }
  thread.regs.rflags = x86::load_flags(old_flags, thread.regs.rflags);
  return true;
}

}  // namespace mylna::gdbserver
