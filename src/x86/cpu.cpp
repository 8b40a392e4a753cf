#include "x86/cpu.h"

#include <cpuid.h>

#include <initializer_list>

namespace mylna::x86 {
namespace {

constexpr std::uint32_t bits(std::initializer_list<int> positions) {
  std::uint32_t mask = 0;
  for (const int position : positions) mask |= 1U << position;
  return mask;
}

constexpr std::uint32_t kExtendedFeatures = 0x80000001;
constexpr std::uint64_t kSseState = 0x3, kAvxState = 0x7, kAvx512State = 0xE7, kKeyState = 0x200;

// Leaf 1, ecx.
constexpr std::uint32_t kV2Basic =
    bit_SSE3 | bit_SSSE3 | bit_CMPXCHG16B | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT;
constexpr std::uint32_t kV3Basic =
    kV2Basic | bit_FMA | bit_MOVBE | bit_XSAVE | bit_OSXSAVE | bit_AVX | bit_F16C;
// Leaf 7, ebx.
constexpr std::uint32_t kV3Structured = bit_BMI | bit_AVX2 | bit_BMI2;

// A hypervisor traps every cpuid, so each costs microseconds.
CpuidResult host_cpuid(std::uint32_t leaf, std::uint32_t subleaf = 0) {
  CpuidResult result{};
  __cpuid_count(leaf, subleaf, result.eax, result.ebx, result.ecx, result.edx);
  return result;
}

std::uint64_t host_xcr0() {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  asm("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

bool exchanges_at_extended_pause() {
  std::uint64_t rax = 0;
  asm("mov $1, %%r8d; .byte 0xF3, 0x41, 0x90" : "+a"(rax) : : "r8");
  return rax != 0;
}

HostCpu probe_host() {
  HostCpu cpu{.xsave_components = kSseState, .xsave_size = 576};
  cpu.exchanges_at_extended_pause = exchanges_at_extended_pause();
  cpu.has_xsave = (host_cpuid(1).ecx & bit_OSXSAVE) != 0;
  if (!cpu.has_xsave) return cpu;
  cpu.xsave_components = host_xcr0() & kAvx512State;
  cpu.has_avx = (cpu.xsave_components & kAvxState) == kAvxState;
  cpu.has_avx512 = cpu.xsave_components == kAvx512State;
  const auto locate = [&cpu](int component) {
    const CpuidResult place = host_cpuid(0xD, component);
    cpu.xsave_size = place.ebx + place.eax;
    return place.ebx;
  };
  if (cpu.has_avx) cpu.ymm_high_offset = locate(2);
  if (cpu.has_avx512) {
    cpu.mask_offset = locate(5);
    cpu.zmm_high_offset = locate(6);
    cpu.zmm16_offset = locate(7);
  }
  return cpu;
}

void hide_unchecked(std::uint32_t leaf, std::uint32_t subleaf, CpuidResult& result) {
  if (leaf == 7 && subleaf == 0) {
    result.ebx &= ~bits({2, 4, 11, 14});                 // SGX, HLE, RTM, MPX
    result.ecx &= ~bits({7, 23, 28, 29, 30});            // shadow stacks, Key Locker, MOVDIR64B, ENQCMD, SGX
    result.edx &= ~bits({2, 3, 5, 16, 20, 22, 24, 25});  // 4VNNIW, 4FMAPS, UINTR, TSXLDTRK, IBT, AMX
  } else if (leaf == 7) {
    // Later extensions (APX, AVX10, SHA512, SM4 and others) are unknown to the decoder.
    result = {subleaf == 1 ? result.eax & bits({4, 5, 10, 11, 12}) : 0, 0, 0, 0};
  } else if (leaf == 0xD && subleaf == 0) {
    result.eax &= kAvx512State | kKeyState;
    result.edx = 0;
  } else if (leaf == 0x1D || leaf == 0x1E || leaf == 0x24) {
    result = {};
  } else if (leaf == kExtendedFeatures) {
    result.ecx &= ~bits({11, 15, 21});  // XOP, LWP, TBM
    result.edx &= ~bits({30, 31});      // 3DNow!
  } else if (leaf == 0x80000008) {
    result.ebx &= ~1U;  // CLZERO
  }
}

void limit_to_level(CpuLevel level, std::uint32_t leaf, std::uint32_t subleaf, CpuidResult& result) {
  const bool v3 = level == CpuLevel::kV3;
  if (leaf == 1) {
    result.ecx &= v3 ? kV3Basic : kV2Basic;
    result.ebx &= 0x00FFFFFF;  // the number of the current processor
  } else if (leaf == 7) {
    result = {0, v3 && subleaf == 0 ? result.ebx & kV3Structured : 0, 0, 0};
  } else if (leaf == 0xD && subleaf <= 1) {
    result.eax &= subleaf == 0 ? guest_xcr0(level) : 0;
  } else if (leaf == kExtendedFeatures) {
    result.ecx &= bit_LAHF_LM | (v3 ? bit_LZCNT : 0);
  }
}

}  // namespace

const HostCpu& host_cpu() {
  static const HostCpu cpu = probe_host();
  return cpu;
}

CpuidResult guest_cpuid(CpuLevel level, std::uint32_t leaf, std::uint32_t subleaf) {
  CpuidResult result = host_cpuid(leaf, subleaf);
  hide_unchecked(leaf, subleaf, result);
  if (level != CpuLevel::kHost) limit_to_level(level, leaf, subleaf, result);
  return result;
}

std::uint64_t guest_xcr0(CpuLevel level) {
  if (level == CpuLevel::kHost) return host_xcr0() & (kAvx512State | kKeyState);
  return level == CpuLevel::kV3 ? kAvxState : kSseState;
}

bool host_supports(CpuLevel level) {
  if (level == CpuLevel::kHost) return true;
  const std::uint32_t basic = level == CpuLevel::kV3 ? kV3Basic : kV2Basic;
  return (host_cpuid(1).ecx & basic) == basic &&
         (level == CpuLevel::kV2 || (host_cpuid(7).ebx & kV3Structured) == kV3Structured);
}

}  // namespace mylna::x86
