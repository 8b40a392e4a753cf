#include "viewer/html/json.h"

#include <fmt/core.h>

namespace mylna::html {

Json& Json::literal(std::string_view text) {
  if (!text_.empty() && text_.back() != '[' && text_.back() != '{' && text_.back() != ':') text_ += ',';
  text_ += text;
  return *this;
}

Json& Json::close(char bracket) {
  text_ += bracket;
  return *this;
}

Json& Json::key(std::string_view name) { return value(name).close(':'); }

Json& Json::value(std::string_view text) {
  open('"');
  for (const char c : text) {
    if (c == '"' || c == '\\') text_ += '\\';
    if (static_cast<unsigned char>(c) < ' ') {
      text_ += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      text_ += c;
    }
  }
  return close('"');
}

}  // namespace mylna::html
