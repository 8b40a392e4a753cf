// Prints the table of Memcheck's rules for docs/instructions.md. With --scan it reads raw code, and prints
// how many instructions move, mask or shuffle data, then the mnemonics of those that have the default rule.

#include <fmt/core.h>

#include <cstdio>
#include <set>
#include <utility>

#include "exactness.h"
#include "tools/memcheck/rules/plan.h"

namespace mylna::fuzzer {
namespace {

using Precision = memcheck::Rule::Precision;

Precision precision_of(const Decoded& decoded) {
  x86::Instruction instruction;
  x86::decode(decoded.code(), 0, instruction);
  const memcheck::Rule& rule = memcheck::rule_for(instruction);
  return rule.apply == memcheck::apply_default ? Precision::kDefault : rule.precision;
}

void print_table() {
  std::array<std::set<std::string_view>, 3> names;
  Random random(1);
  for (const Mnemonic& mnemonic : list_mnemonics(Features::kAll)) {
    // Several samples, since cmpsd names two instructions.
    for (int found = 0; found < 64;) {
      const std::optional<Decoded> sample = try_encoding(mnemonic, Features::kAll, random);
      // With REX.B, a pause is an exchange on some hosts.
      if (!sample || (sample->raw.mnemonic == ZYDIS_MNEMONIC_PAUSE && sample->raw.raw.rex.B != 0)) continue;
      names[static_cast<int>(precision_of(*sample))].insert(sample->name());
      ++found;
    }
  }
  for (const auto& [precision, title] : {std::pair(Precision::kExact, "Exact"),
                                         {Precision::kLanes, "Per element"},
                                         {Precision::kDefault, "Default"}}) {
    const auto& listed = names[static_cast<int>(precision)];
    fmt::print("\n### {} ({})\n\n", title, listed.size());
    std::string line;
    for (const std::string_view name : listed) {
      if (line.size() + name.size() >= 110) fmt::print("    {}\n", std::exchange(line, {}));
      line.append(line.empty() ? "" : " ").append(name);
    }
    fmt::print("    {}\n", line);
  }
}

void print_defaulted_moves(std::FILE* file) {
  std::set<std::string_view> names;
  Decoded decoded{};
  std::size_t moves = 0;
  for (std::size_t kept = 0;
       (kept += std::fread(&decoded.bytes[kept], 1, decoded.bytes.size() - kept, file)) != 0;) {
    const bool valid = decoded.decode();
    if (valid && must_be_exact(decoded)) {
      ++moves;
      if (precision_of(decoded) == Precision::kDefault) names.insert(decoded.name());
    }
    const std::size_t length = std::min<std::size_t>(valid ? decoded.raw.length : 1, kept);
    std::copy(decoded.bytes.begin() + length, decoded.bytes.end(), decoded.bytes.begin());
    kept -= length;
  }
  fmt::print("{}\n", moves);
  for (const std::string_view name : names) fmt::print("{}\n", name);
}

}  // namespace
}  // namespace mylna::fuzzer

int main(int count, char** arguments) {
  if (count == 2 && std::string_view(arguments[1]) == "--scan") {
    mylna::fuzzer::print_defaulted_moves(stdin);
  } else {
    mylna::fuzzer::print_table();
  }
}
