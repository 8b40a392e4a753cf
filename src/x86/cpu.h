#pragma once

#include <cstdint>

namespace mylna::x86 {

struct HostCpu {
  bool has_xsave;
  bool has_avx;
  bool has_avx512;
  bool exchanges_at_extended_pause;  // `pause` with REX.B is `xchg r8, rax` on AMD, and a pause on Intel
  std::uint64_t xsave_components;    // x87, SSE, AVX and AVX-512, as far as they are enabled
  std::uint32_t xsave_size;          // of the standard layout with those components
  std::uint32_t ymm_high_offset, mask_offset, zmm_high_offset, zmm16_offset;

  int vector_bytes() const { return has_avx512 ? 64 : has_avx ? 32 : 16; }
};
const HostCpu& host_cpu();

enum class CpuLevel : std::uint8_t { kHost, kV2, kV3 };

struct CpuidResult {
  std::uint32_t eax, ebx, ecx, edx;
};

// What the guest is told: the host's answer without the features that cannot be checked or that `level`
// lacks.
CpuidResult guest_cpuid(CpuLevel level, std::uint32_t leaf, std::uint32_t subleaf);
std::uint64_t guest_xcr0(CpuLevel level);
bool host_supports(CpuLevel level);

}  // namespace mylna::x86
