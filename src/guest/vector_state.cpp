#include "guest/vector_state.h"

#include <algorithm>
#include <cstring>

#include "x86/cpu.h"

namespace mylna::guest {
namespace {

constexpr std::size_t kStatusWordOffset = 2, kMxcsrOffset = 24, kMxcsrMaskOffset = 28, kHeaderSize = 64;
constexpr std::uint64_t kLegacyComponents = 0x3;
enum Component : std::uint8_t { kYmmHigh = 2, kMasks = 5, kZmmHigh = 6, kZmm16 = 7 };

template <class T>
T& field(Thread& thread, std::size_t offset) {
  return *reinterpret_cast<T*>(thread.extended.data() + offset);
}

std::uint64_t& components_in_use(Thread& thread) { return field<std::uint64_t>(thread, kLegacyImageSize); }

// A component that is marked as unused is zero, whatever its bytes hold.
void copy_component(Thread& thread, Component component, std::size_t offset, void* to, std::size_t size) {
  thread.save_extended_state();
  if ((components_in_use(thread) >> component & 1) != 0)
    std::memcpy(to, thread.extended.data() + offset, size);
}

}  // namespace

VectorBytes vector_value(Thread& thread, int index, int size) {
  const x86::HostCpu& cpu = x86::host_cpu();
  VectorBytes value{};
  if (index >= 16) {
    copy_component(thread, kZmm16, cpu.zmm16_offset + 64 * (index - 16), value.data(), 64);
    return value;
  }
  std::memcpy(value.data(), thread.regs.xmm[index].data(), 16);
  if (size > 16) copy_component(thread, kYmmHigh, cpu.ymm_high_offset + 16 * index, &value[16], 16);
  if (size > 32) copy_component(thread, kZmmHigh, cpu.zmm_high_offset + 32 * index, &value[32], 32);
  return value;
}

void set_vector_value(Thread& thread, int index, const VectorBytes& value) {
  thread.save_extended_state();
  const x86::HostCpu& cpu = x86::host_cpu();
  const auto put = [&](Component component, std::size_t start, int slot, int first, std::size_t size) {
    std::uint8_t* registers = thread.extended.data() + start;
    if ((components_in_use(thread) >> component & 1) == 0) std::memset(registers, 0, 16 * size);
    components_in_use(thread) |= 1U << component;
    std::memcpy(registers + slot * size, &value[first], size);
  };
  if (index >= 16) return put(kZmm16, cpu.zmm16_offset, index - 16, 0, 64);
  std::memcpy(thread.regs.xmm[index].data(), value.data(), 16);
  if (cpu.has_avx) put(kYmmHigh, cpu.ymm_high_offset, index, 16, 16);
  if (cpu.has_avx512) put(kZmmHigh, cpu.zmm_high_offset, index, 32, 32);
}

std::uint64_t mask_value(Thread& thread, int index) {
  std::uint64_t value = 0;
  copy_component(thread, kMasks, x86::host_cpu().mask_offset + 8 * index, &value, sizeof value);
  return value;
}

int x87_top(const Thread& thread) {
  std::uint16_t status = 0;
  if (thread.extended_saved) {
    std::memcpy(&status, thread.extended.data() + kStatusWordOffset, sizeof status);
  } else {
    asm volatile("fnstsw %0" : "=m"(status));
  }
  return status >> 11 & 7;
}

std::uint64_t mmx_value(Thread& thread, int index) {
  thread.save_extended_state();
  return field<std::uint64_t>(thread, kX87Offset + 16 * ((index - x87_top(thread)) & 7));
}

std::span<std::uint8_t> extended_image(Thread& thread) {
  thread.save_extended_state();
  std::memcpy(thread.extended.data() + kXmmOffset, thread.regs.xmm.data(), sizeof thread.regs.xmm);
  components_in_use(thread) |= kLegacyComponents;
  return std::span(thread.extended).first(x86::host_cpu().xsave_size);
}

void load_extended_image(Thread& thread, std::span<const std::uint8_t> image) {
  thread.save_extended_state();
  const x86::HostCpu& cpu = x86::host_cpu();
  const std::uint32_t mxcsr_mask = field<std::uint32_t>(thread, kMxcsrMaskOffset);
  std::memmove(thread.extended.data(), image.data(), std::min<std::size_t>(image.size(), cpu.xsave_size));
  const std::uint64_t used = image.size() >= cpu.xsave_size ? components_in_use(thread) : kLegacyComponents;
  std::memset(thread.extended.data() + kLegacyImageSize, 0, kHeaderSize);
  components_in_use(thread) = used & cpu.xsave_components;
  field<std::uint32_t>(thread, kMxcsrOffset) &= mxcsr_mask;
  field<std::uint32_t>(thread, kMxcsrMaskOffset) = mxcsr_mask;
  std::memcpy(thread.regs.xmm.data(), thread.extended.data() + kXmmOffset, sizeof thread.regs.xmm);
}

void reset_extended_state(Thread& thread) {
  struct {
    std::uint16_t control_word = 0x37F;
    std::array<std::uint8_t, kMxcsrOffset - 2> unused{};
    std::uint32_t mxcsr = 0x1F80;
    std::array<std::uint8_t, kLegacyImageSize - kMxcsrMaskOffset> rest{};
  } constexpr kInitial;
  load_extended_image(thread, {reinterpret_cast<const std::uint8_t*>(&kInitial), sizeof kInitial});
}

}  // namespace mylna::guest
