#include "viewer/findings/readers.h"

#include "findings/json.h"
#include "findings/xml.h"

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

std::vector<Document> parse_report(std::string_view bytes, std::string_view name) {
  return first_letter(bytes) == '{' ? read_json(bytes, name) : xml::read(bytes, name);
}

}  // namespace mylna::findings
