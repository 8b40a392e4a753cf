#include "viewer/findings/readers.h"

#include <fmt/core.h>

namespace mylna::findings {
namespace {

char first_letter(std::string_view bytes) {
  const std::size_t at = bytes.find_first_not_of(" \t\r\n");
  // An uncompressed pprof file begins with a newline and a length, but has control bytes soon after.
  const std::string_view start = bytes.substr(0, 16);
  if (at == std::string_view::npos || start.find('\x08') != std::string_view::npos) return '\0';
  return bytes[at];
}

}  // namespace

bool is_report(std::string_view bytes) { return first_letter(bytes) == '<' || first_letter(bytes) == '{'; }

std::vector<ProcessReport> parse_report(std::string_view bytes, std::string_view name) {
  return first_letter(bytes) == '{' ? parse_json_report(bytes, name) : parse_xml_report(bytes, name);
}

std::string path_in(const std::string& folder, const std::string& file) {
  return folder.empty() || file.empty() || file[0] == '/' ? file : folder + "/" + file;
}

Finding fatal_signal(std::uint64_t number, std::string_view name, std::string cause,
                     std::vector<Frame> stack) {
  Finding finding{
      .kind = "FatalSignal",
      .what = fmt::format("Process terminating with default action of signal {} ({})", number, name)};
  finding.sections.front().frames = std::move(stack);
  if (!cause.empty()) finding.sections.push_back({.title = std::move(cause)});
  return finding;
}

}  // namespace mylna::findings
