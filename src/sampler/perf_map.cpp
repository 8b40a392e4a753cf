#include "sampler/perf_map.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <charconv>
#include <fstream>
#include <optional>
#include <sstream>

#include "base/text.h"

namespace mylna::sampler {
namespace {

std::optional<std::uint64_t> take_hex(std::string_view& line) {
  if (line.starts_with("0x") || line.starts_with("0X")) line.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), value, 16);
  line.remove_prefix(end - line.data());
  if (error != std::errc() || (!line.starts_with(' ') && !line.starts_with('\t'))) return std::nullopt;
  line = trim(line);
  return value;
}

}  // namespace

PerfMap::PerfMap(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<Range> ranges;
  for (std::string_view line : split_lines(text)) {
    line = trim(line);
    const auto start = take_hex(line);
    const auto size = take_hex(line);
    if (!start || !size) continue;
    ranges.push_back(Range::sized(*start, *size));
    names_.emplace_back(line);
  }
  ranges_ = debuginfo::RangeMap(ranges);
}

PerfMap PerfMap::of_process(pid_t process) {
  const std::string path = fmt::format("/tmp/perf-{}.map", process);
  struct stat status {};
  std::ostringstream text;
  if (lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
      static_cast<std::uint64_t>(status.st_size) <= kMaxFileSize) {
    text << std::ifstream(path).rdbuf();
  }
  return PerfMap(text.view());
}

std::string_view PerfMap::name_at(Address address) const {
  const auto index = ranges_.find(address);
  return index ? std::string_view(names_[*index]) : std::string_view();
}

}  // namespace mylna::sampler
