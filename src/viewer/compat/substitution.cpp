#include "viewer/compat/substitution.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/core.h>
#include <pcre2.h>

#include <array>
#include <vector>

#include "base/error.h"
#include "profile/line_reader.h"

namespace mylna::viewer {
namespace {

PCRE2_SPTR code_units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

std::vector<std::string> split_at_slashes(std::string_view text) {
  std::vector<std::string> pieces(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '/') {
      pieces.emplace_back();
      continue;
    }
    pieces.back() += text[at];
    if (text[at] == '\\' && at + 1 < text.size()) pieces.back() += text[++at];
  }
  return pieces;
}

std::string pcre2_replacement(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const bool escaped = text.size() > 1 && profile::take_prefix(text, "\\");
    std::size_t taken = 1;
    if (escaped && profile::is_digit(text[0])) {
      taken = text.size() > 1 && profile::is_digit(text[1]) ? 2 : 1;
      result += fmt::format("${{{}}}", text.substr(0, taken));
    } else if (escaped && text.starts_with("g<") && text.find('>') != std::string_view::npos) {
      taken = text.find('>') + 1;
      result += fmt::format("${{{}}}", text.substr(2, taken - 3));
    } else {
      result.append(text[0] == '$' ? 2 : 1, text[0]);
    }
    text.remove_prefix(taken);
  }
  return result;
}

}  // namespace

Substitution::Substitution(std::string_view option, std::string_view expression)
    : given_(fmt::format("{}={}", option, expression)) {
  if (expression.empty()) return;
  const std::vector<std::string> pieces = split_at_slashes(expression);
  if (pieces.size() != 4 || pieces[0] != "s" || pieces[3].find_first_not_of("gi") != std::string::npos)
    fail("expected s/OLD/NEW/, which g or i may follow");
  global_ = pieces[3].find('g') != std::string::npos;
  replacement_ = pcre2_replacement(pieces[2]);
  int error = 0;
  PCRE2_SIZE offset = 0;
  pattern_.reset(
      pcre2_compile(code_units(pieces[1]), pieces[1].size(),
                    pieces[3].find('i') != std::string::npos ? PCRE2_CASELESS : 0, &error, &offset, nullptr),
      pcre2_code_free);
  if (!pattern_) fail(error);
}

std::string Substitution::apply(std::string_view text) const {
  if (!pattern_) return std::string(text);
  const std::uint32_t flags = PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_SUBSTITUTE_UNSET_EMPTY |
                              (global_ ? PCRE2_SUBSTITUTE_GLOBAL : 0);
  // A buffer that is too small is told how large it must be.
  std::string result;
  int status = PCRE2_ERROR_NOMEMORY;
  for (PCRE2_SIZE size = text.size() + 1; status == PCRE2_ERROR_NOMEMORY && size > result.size();) {
    result.resize(size);
    status = pcre2_substitute(pattern_.get(), code_units(text), text.size(), 0, flags, nullptr, nullptr,
                              code_units(replacement_), replacement_.size(),
                              reinterpret_cast<PCRE2_UCHAR*>(result.data()), &size);
    if (status >= 0) result.resize(size);
  }
  if (status < 0) fail(status);
  return result;
}

void Substitution::fail(std::string_view cause) const { throw Error(fmt::format("{}: {}", given_, cause)); }

void Substitution::fail(int pcre2_error) const {
  std::array<char, 256> message{};
  pcre2_get_error_message(pcre2_error, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
  fail(message.data());
}

}  // namespace mylna::viewer
