#include "x86/emitter.h"

#include <Zydis/Encoder.h>

#include "base/fatal.h"
#include "x86/cpu.h"

namespace mylna::x86 {
namespace {

class FailOnError : public asmjit::ErrorHandler {
 public:
  void handleError(asmjit::Error /*error*/, const char* message, asmjit::BaseEmitter* /*origin*/) override {
    internal_failure(message);
  }
};

constexpr std::uint8_t kFsPrefix = 0x64, kGsPrefix = 0x65, kAddressSizePrefix = 0x67, kCsPrefix = 0x2E;

asmjit::InstId whole_vector_move() {
  return host_cpu().has_avx ? asmjit::x86::Inst::kIdVmovups : asmjit::x86::Inst::kIdMovups;
}

}  // namespace

Gp gpr(int index, int size) {
  switch (size) {
    case 1: return asmjit::x86::gpb_lo(index);
    case 2: return asmjit::x86::gpw(index);
    case 4: return asmjit::x86::gpd(index);
    default: return asmjit::x86::gpq(index);
  }
}

asmjit::x86::Vec vector(int index, int size) {
  if (size == 64) return asmjit::x86::zmm(index);
  if (size == 32) return asmjit::x86::ymm(index);
  return asmjit::x86::xmm(index);
}

Mem at(Gpr base, std::int32_t offset, int size) { return asmjit::x86::ptr(gpr(base), offset, size); }

Mem segment_slot(asmjit::x86::SReg segment, std::int32_t offset, int size) {
  Mem slot = asmjit::x86::ptr_abs(static_cast<std::uint64_t>(std::int64_t{offset}), size);
  slot.setSegment(segment);
  return slot;
}

Mem resized(Mem memory, int size, int offset) {
  memory.setSize(size);
  memory.addOffset(offset);
  return memory;
}

Mem to_memory(const Place& place, int size) {
  Mem memory = place.base != Place::kNone
                   ? at(Gpr(place.base), place.offset, size)
                   : asmjit::x86::ptr_abs(static_cast<std::uint64_t>(std::int64_t{place.offset}), size);
  if (place.index != Place::kNone) memory.setIndex(gpr(place.index), __builtin_ctz(place.scale));
  if (place.segment != Segment::kFlat) memory.setSegment(place.segment == Segment::kFs ? reg::fs : reg::gs);
  return memory;
}

Emitter::Emitter() {
  static FailOnError handler;
  holder_.init(asmjit::Environment::host());
  holder_.setErrorHandler(&handler);
  holder_.attach(this);
}

Emitter::~Emitter() noexcept { holder_.detach(this); }

void Emitter::write_to(std::span<std::uint8_t> room) {
  using asmjit::CodeBufferFlags;
  holder_.textSection()->buffer() = {room.data(), 0, room.size(),
                                     CodeBufferFlags::kIsExternal | CodeBufferFlags::kIsFixed};
  _bufferData = _bufferPtr = room.data();
  _bufferEnd = room.data() + room.size();
}

void Emitter::nops(int count) {
  if (count > 0) ZydisEncoderNopFill(_bufferPtr, count);
  _bufferPtr += count;
}

HostCode Emitter::jump_if(Condition condition, HostCode target) {
  if (condition == Condition::kAlways) {
    raw<std::uint8_t>(0xE9);
  } else {
    raw<std::uint8_t>(0x0F);
    raw<std::uint8_t>(0x80 | static_cast<int>(condition));
  }
  raw<std::int32_t>(static_cast<std::int32_t>(address_of(target) - address_of(here() + 4)));
  return here() - 4;
}

// jrcxz reaches no further than 127 bytes, so it lands on a jump that is the operand of a no-operation.
HostCode Emitter::jump_if_rcx_zero(HostCode target) {
  constexpr std::array<std::uint8_t, 5> kSkipIntoNop{0xE3, 0x03, 0x0F, 0x1F, 0x84};
  bytes(kSkipIntoNop);
  return jump(target);
}

void Emitter::set_target(HostCode field, HostCode target) {
  const auto displacement = static_cast<std::int32_t>(target - (field + 4));
  // One store, which another core sees whole: see align_for_patching.
  asm volatile("movl %1, (%0)" : : "r"(field), "r"(displacement) : "memory");
}

void Emitter::align_for_patching(Condition condition) {
  constexpr int kFetchUnit = 16;
  constexpr int kPatched = 5;  // the last opcode byte and the displacement
  const int lead = condition == Condition::kAlways ? 0 : 1;
  while ((address_of(here()) + lead) % kFetchUnit > kFetchUnit - kPatched) raw(kCsPrefix);
}

Emitter::Skip Emitter::skip_if(Condition condition) {
  raw<std::uint16_t>(condition == Condition::kAlways ? 0xEB : 0x70 | static_cast<int>(condition));
  return {here()};
}

Emitter::Skip Emitter::skip_if_rcx_zero() {
  raw<std::uint16_t>(0xE3);
  return {here()};
}

void Emitter::land(Skip skip) {
  require(here() - skip.end <= INT8_MAX, "a short branch is out of range");
  skip.end[-1] = here() - skip.end;
}

void Emitter::copy_head(const Instruction& instruction, std::uint8_t rm) {
  const auto& code = instruction.bytes;
  for (int next = 0; next < instruction.prefix_count; ++next) {
    const std::uint8_t prefix = code[next];
    if (prefix == kFsPrefix || prefix == kGsPrefix || prefix == kAddressSizePrefix) continue;
    raw<std::uint8_t>((prefix & 0xF0) == 0x40 ? prefix & ~3 : prefix);  // without REX.X and REX.B
  }
  HostCode opcode = here();
  bytes(
      std::span(code).subspan(instruction.prefix_count, instruction.modrm_offset - instruction.prefix_count));
  if (instruction.encoding >= Encoding::kVex3) opcode[1] |= 0x60;  // the same two bits, inverted
  raw<std::uint8_t>((code[instruction.modrm_offset] & 0x38) | rm);
}

void Emitter::copy_immediate(const Instruction& instruction) {
  bytes(std::span(instruction.bytes).first(instruction.length).last(instruction.immediate_size));
}

void Emitter::copy_with_address(const Instruction& instruction, std::int32_t absolute) {
  copy_head(instruction, 4);
  raw<std::uint8_t>(0x25);  // neither base nor index
  raw(absolute);
  copy_immediate(instruction);
}

void Emitter::copy_with_address(const Instruction& instruction, Gpr base, std::int32_t offset,
                                std::optional<Gpr> index) {
  const auto is_plain = [](Gpr each) { return each < kR8 && each != kRsp; };
  require(is_plain(base) && is_plain(index.value_or(base)),
          "a register of a rewritten operand needs another encoding");
  // EVEX scales a displacement of one byte, and rbp has no form without a displacement.
  constexpr std::uint8_t kLongDisplacement = 0x80, kHasIndex = 4;
  const bool has_offset = offset != 0 || base == kRbp;
  copy_head(instruction, (has_offset ? kLongDisplacement : 0) | (index ? kHasIndex : std::uint8_t{base}));
  if (index) raw<std::uint8_t>(*index << 3 | base);
  if (has_offset) raw(offset);
  copy_immediate(instruction);
}

void Emitter::copy_without_segment(const Instruction& instruction) {
  for (int next = 0; next < instruction.length; ++next) {
    const std::uint8_t byte = instruction.bytes[next];
    if (next >= instruction.prefix_count ||
        (byte != kFsPrefix && byte != kGsPrefix && byte != kAddressSizePrefix))
      raw(byte);
  }
}

void Emitter::store_whole_vector(const Mem& to, int index) {
  const int size = host_cpu().vector_bytes();
  emit(whole_vector_move(), resized(to, size), vector(index, size));
}

void Emitter::load_whole_vector(int index, const Mem& from) {
  const int size = host_cpu().vector_bytes();
  emit(whole_vector_move(), vector(index, size), resized(from, size));
}

}  // namespace mylna::x86
