// Runs generated instructions and prints a hash of each form's results, for `run` to hold runs against
// each other. Under Memcheck it also checks definedness, and prints a second hash, of the undefined bits.

#include <fmt/core.h>

#include <map>

#include "counts.h"
#include "definedness.h"
#include "inputs.h"
#include "origins.h"

namespace mylna::fuzzer {
namespace {

constexpr std::uint64_t kBatch = 256;
static_assert(kBatch * FormGenerator::kLargestCode <= Arena::kCodeSize);

struct Settings {
  std::uint64_t seed = 1, first = 0, forms = 1000;
  std::uint64_t inputs = 64, undefined_inputs = 4;  // for each form
  std::uint64_t show = 0;                           // print every case in full
  std::uint64_t list = 0;                           // only print the mnemonics
  std::uint64_t precision = 0;                      // measure it, on the forms that go through the mnemonics
  std::uint64_t counts = 0;                         // for Callgrind
  std::string log;                                  // Memcheck's, if it tracks origins
  std::string only;                                 // a regular expression for the mnemonics
};

Settings parse(std::span<char*> arguments) {
  Settings settings;
  const std::map<std::string_view, std::uint64_t*> fields{
      {"--seed", &settings.seed},    {"--first", &settings.first},
      {"--forms", &settings.forms},  {"--inputs", &settings.inputs},
      {"--show", &settings.show},    {"--undefined-inputs", &settings.undefined_inputs},
      {"--list", &settings.list},    {"--precision", &settings.precision},
      {"--counts", &settings.counts}};
  for (const std::string argument : arguments) {
    const std::size_t equals = argument.find('=');
    if (const bool is_log = argument.starts_with("--log="); is_log || argument.starts_with("--only=")) {
      (is_log ? settings.log : settings.only) = argument.substr(equals + 1);
      continue;
    }
    const auto field = fields.find(std::string_view(argument).substr(0, equals));
    if (field == fields.end()) throw std::invalid_argument("unknown option " + argument);
    *field->second = equals == std::string::npos ? 1 : std::stoull(argument.substr(equals + 1));
  }
  return settings;
}

void show_values(std::uint64_t number, const Form& form, const State& input, const State& output) {
  for (std::size_t word = 0; word < input.words().size(); ++word) {
    const bool is_general = word - offsetof(Registers, gpr) / 8 < 16;
    if (is_general || input.words()[word] != output.words()[word])
      fmt::print("  case {} at {:#x} {:14} {:016x} -> {:016x}\n", number, form.routine.entry,
                 name_of_word(word), input.words()[word], output.words()[word]);
  }
}

void show_verdict(const Verdict& verdict) {
  for (std::size_t word = 0; word < verdict.input.words().size(); ++word) {
    const auto at = [word](const State& state) { return state.words()[word]; };
    if ((at(verdict.input_bits) | at(verdict.output_bits) | at(verdict.changed)) != 0)
      fmt::print("  {:14} {:016x} undefined {:016x} -> {:016x} undefined {:016x} changed {:016x}\n",
                 name_of_word(word), at(verdict.input), at(verdict.input_bits), at(verdict.output),
                 at(verdict.output_bits), at(verdict.changed));
  }
}

class Fuzzer {
 public:
  explicit Fuzzer(const Settings& settings)
      : settings_(settings), generator_(settings.only), inputs_(settings.seed) {
    if (!settings.log.empty()) origins_.emplace(settings.log);
  }

  void run_all() {
    for (const Mnemonic& mnemonic : generator_.mnemonics()) {
      if (settings_.list != 0) fmt::print("{}\n", ZydisMnemonicGetString(mnemonic.id));
    }
    const std::uint64_t end = settings_.list != 0 ? 0 : settings_.first + settings_.forms;
    for (std::uint64_t next = settings_.first; next < end; next = (next / kBatch + 1) * kBatch)
      run_batch(next, std::min(end, (next / kBatch + 1) * kBatch));
    counts_.print();
  }

 private:
  // A form depends on the seed and its number alone, so that it can be run again by itself.
  void run_batch(std::uint64_t first, std::uint64_t end) {
    const Arena& arena = arenas_[first / kBatch % 2];
    std::vector<Form> forms;
    std::vector<std::uint8_t> code(Arena::kCodeSize);
    for (std::uint64_t number = first; number < end; ++number) {
      Random random(settings_.seed, 2 * number);
      const std::uint64_t offset = number % kBatch * FormGenerator::kLargestCode;
      forms.push_back(generator_.generate(number, arena, arena.code() + offset, random));
      std::copy(forms.back().code.begin(), forms.back().code.end(), &code[offset]);
    }
    arena.install(code, first / kBatch % 7 == 6);
    for (std::uint64_t number = first; number < end; ++number) run_form(number, forms[number - first]);
  }

  void run_form(std::uint64_t number, const Form& form) {
    if (settings_.precision != 0 && number % 2 != 0) return;
    Random random(settings_.seed, 2 * number + 1);
    State state;
    std::uint64_t values = 0;
    int faults = 0;
    if (settings_.show != 0) fmt::print("  {}\n", form.text());
    std::fflush(stdout);
    for (std::uint64_t input = 0; input < settings_.inputs; ++input) {
      inputs_.choose(form, random, state);
      const std::optional<State> before =
          settings_.show != 0 || settings_.counts != 0 ? std::optional(state) : std::nullopt;
      run(form.routine, state);
      values = hash_of(state, values);
      faults += state.registers.signal != 0 ? 1 : 0;
      if (settings_.counts != 0) counts_.run_counted(form, *before, state);
      if (settings_.show != 0) show_values(input, form, *before, state);
    }
    std::uint64_t bits = 0;
    int checked = 0, marked = 0, needless = 0, elements = 0, idle = 0, ignored = 0;
    for (std::uint64_t input = 0; checks_bits_ && form.propagates && input < settings_.undefined_inputs;
         ++input) {
      inputs_.choose(form, random, state);
      const std::optional<Verdict> verdict =
          check_definedness(form, state, random,
                            {origins_ ? &*origins_ : nullptr, settings_.precision != 0 ? &inputs_ : nullptr});
      if (!verdict) continue;
      bits = hash_of(verdict->output_bits, bits);
      ++checked;
      marked += verdict->marked;
      needless += verdict->needless;
      elements += verdict->elements;
      idle += verdict->idle;
      ignored += verdict->ignored;
      if (settings_.show != 0 && verdict->ignored != 0) {
        fmt::print("  {} elements are marked for ignored bits:\n", verdict->ignored);
        show_verdict(*verdict);
      }
      if (verdict->failure.empty()) continue;
      fmt::print("failure {} {}: {}\n", number, form.text(), verdict->failure);
      if (settings_.show != 0) show_verdict(*verdict);
    }
    if (const std::uint64_t count = memcheck_error_count(); std::exchange(errors_, count) != count)
      fmt::print("failure {} {}: Memcheck reported an error\n", number, form.text());
    std::string name(form.parts.size() == 1 ? form.parts[0].name() : "sequence");
    if (settings_.precision != 0 && form.parts[0].raw.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
      name += ".evex";
    fmt::print("form {} {} {:x} {} {:x} {} {} {} {} {} {}\n", number, name, values, faults, bits, checked,
               marked, needless, elements, idle, ignored);
  }

  const Settings settings_;
  const std::array<Arena, 2> arenas_{Arena(0x7A000000), Arena(0x123'4567'0000)};
  const FormGenerator generator_;
  const Inputs inputs_;
  const bool checks_bits_ = is_under_memcheck();
  std::optional<Origins> origins_;
  Counts counts_;
  std::uint64_t errors_ = 0;
};

}  // namespace
}  // namespace mylna::fuzzer

int main(int count, char** arguments) try {
  using namespace mylna::fuzzer;
  prepare_machine();
  Fuzzer(parse({arguments + 1, arguments + count})).run_all();
} catch (const std::exception& error) {
  fmt::print(stderr, "instruction-fuzzer: {}\n", error.what());
  return 2;
}
