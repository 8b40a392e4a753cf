// What the translator tells about itself: --stats, --dump-blocks and --perf-map.

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/cycle_clock.h"
#include "base/private_fd.h"
#include "base/text.h"
#include "translate/translator.h"

namespace mylna::translate {

bool Translator::wants_dump(Address pc) const {
  const options::Options& options = process_.options;
  return std::ranges::find(options.dump_blocks, pc) != options.dump_blocks.end() ||
         options.simple_regions_from == counters_.blocks + 1;
}

void Translator::add_to_perf_map(const Block& block) {
  const std::span<const std::uint8_t> hot(cache_.at(block.start), cache_.hot_position());
  static PrivateFd map;
  if (!map)
    map.adopt(open(fmt::format("/tmp/perf-{}.map", getpid()).c_str(),
                   O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0600));
  const auto module = process_.modules.find(block.pc);
  const std::string place =
      module ? fmt::format("{}+{:#x}", basename(module->path.c_str()), block.pc - module->bias) : "code";
  const std::string line = fmt::format("{:x} {:x} {}@{:#x}/{}\n", address_of(hot.data()), hot.size(), place,
                                       block.pc, static_cast<int>(block.entry));
  if (write(map.get(), line.data(), line.size()) < 0) process_.options.perf_map = false;
}

void Translator::dump(const Block& block, const std::string& region, x86::HostCode cold_start) {
  process_.log.debug(fmt::format(
      "block {:#x}, version {}\n{}hot:\n{}cold:\n{}end of block", block.pc, static_cast<int>(block.entry),
      region, x86::disassemble({cache_.at(block.start), cache_.hot_position()}, block.start),
      x86::disassemble({cold_start, cache_.cold_position()}, cache_.offset_of(cold_start))));
}

std::string Translator::statistics() const {
  return fmt::format(
      "translation: {:.3f} s for {} instructions in {} blocks and {} stubs; {} blocks were stored\n"
      "code cache: {} KiB hot, {} KiB cold; {} blocks retired, {} flushes; {} unpredicted returns",
      seconds_of(counters_.cycles), with_commas(counters_.instructions), with_commas(counters_.blocks),
      with_commas(counters_.lazy_branches), with_commas(counters_.restored),
      with_commas(cache_.hot_bytes() / kKiB), with_commas(cache_.cold_bytes() / kKiB),
      with_commas(counters_.retired), counters_.flushes, with_commas(counters_.unknown_returns.load()));
}

}  // namespace mylna::translate
