#include "extensions.h"

namespace mylna::fuzzer {
namespace {

#define HAS(feature) (__builtin_cpu_supports(feature) != 0)

struct Extension {
  std::string_view names;  // the decoder's, without the suffix of a vector length
  bool present;
};

bool has_leaf_bit(unsigned leaf, int reg, int bit, unsigned subleaf = 0) {
  std::array<unsigned, 4> result{};
  asm("cpuid" : "=a"(result[0]), "=b"(result[1]), "=c"(result[2]), "=d"(result[3]) : "a"(leaf), "c"(subleaf));
  return (result[reg] >> bit & 1) != 0;
}

std::vector<Extension> known_extensions() {
  enum : std::uint8_t { kEax, kEbx, kEcx, kEdx };
  constexpr unsigned kExtended = 0x80000001;
  const bool avx = HAS("avx");
  const bool avx512 = HAS("avx512vl");
  return {
      {"I86 I186 I386 I486 I486REAL PENTIUMREAL PPRO LONGMODE LAHF CMOV CMPXCHG16B FAT_NOP PAUSE", true},
      {"X87 FCMOV PENTIUMMMX SSE SSE2 SSE2MMX SSEMXCSR SSE_PREFETCH PREFETCH_NOP CLFSH FXSAVE FXSAVE64",
       true},
      {"SSE3 SSE3X87 SSSE3 SSSE3MMX SSE4 SSE42 POPCNT", HAS("sse4.2")},
      {"SSE4A", HAS("sse4a")},
      {"AES", HAS("aes")},
      {"AVXAES", avx && HAS("aes")},
      {"PCLMULQDQ", HAS("pclmul")},
      {"XSAVE AVX", avx},
      {"AVX2 AVX2GATHER", HAS("avx2")},
      {"FMA", HAS("fma")},
      {"FMA4", HAS("fma4")},
      {"F16C", avx && has_leaf_bit(1, kEcx, 29)},
      {"MOVBE", has_leaf_bit(1, kEcx, 22)},
      {"LZCNT", has_leaf_bit(kExtended, kEcx, 5)},
      {"BMI1", HAS("bmi")},
      {"BMI2", HAS("bmi2")},
      {"ADOX_ADCX", has_leaf_bit(7, kEbx, 19)},
      {"CLFLUSHOPT", has_leaf_bit(7, kEbx, 23)},
      {"CLWB", has_leaf_bit(7, kEbx, 24)},
      {"SHA", has_leaf_bit(7, kEbx, 29)},
      {"GFNI", HAS("gfni")},
      {"AVX_GFNI", avx && HAS("gfni")},
      {"AVX_VNNI", avx && has_leaf_bit(7, kEax, 4, 1)},
      {"VAES", avx && has_leaf_bit(7, kEcx, 9)},
      {"VPCLMULQDQ", HAS("vpclmulqdq")},
      {"AVX512F AVX512BW AVX512DQ AVX512CD", avx512},
      {"AVX512_GFNI", avx512 && HAS("gfni")},
      {"AVX512_VAES", avx512 && has_leaf_bit(7, kEcx, 9)},
      {"AVX512_VPCLMULQDQ", avx512 && HAS("vpclmulqdq")},
      {"AVX512_BF16", HAS("avx512bf16")},
      {"AVX512_BITALG", HAS("avx512bitalg")},
      {"AVX512_FP16", avx512 && has_leaf_bit(7, kEdx, 23)},
      {"AVX512_IFMA", HAS("avx512ifma")},
      {"AVX512_VBMI", HAS("avx512vbmi")},
      {"AVX512_VBMI2", HAS("avx512vbmi2")},
      {"AVX512_VNNI", HAS("avx512vnni")},
      {"AVX512_VPOPCNTDQ", HAS("avx512vpopcntdq")},
  };
}

enum class Support : std::uint8_t { kUnlisted, kAbsent, kPresent };

std::vector<Support> find_support() {
  const std::vector<Extension> extensions = known_extensions();
  std::vector<Support> support(ZYDIS_ISA_SET_MAX_VALUE + 1);
  for (std::size_t id = 0; id < support.size(); ++id) {
    std::string name = ZydisISASetGetString(static_cast<ZydisISASet>(id));
    if (name.starts_with("AVX512")) name.erase(name.rfind('_'));
    for (const Extension& extension : extensions) {
      if ((' ' + std::string(extension.names) + ' ').find(' ' + name + ' ') != std::string::npos)
        support[id] = extension.present ? Support::kPresent : Support::kAbsent;
    }
  }
  return support;
}

}  // namespace

bool is_fuzzed(ZydisISASet extension, Features features) {
  static const std::vector<Support> support = find_support();
  return support[extension] >= (features == Features::kAll ? Support::kAbsent : Support::kPresent);
}

}  // namespace mylna::fuzzer
