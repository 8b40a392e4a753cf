#include "options/value.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <bit>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace mylna::options {
namespace {

template <class Number, class... Base>
bool read_whole(std::string_view text, Number& number, Base... base) {
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number, base...);
  return result.ec == std::errc() && result.ptr == end;
}

bool has_hex_prefix(std::string_view text) { return text.starts_with("0x") || text.starts_with("0X"); }

bool remove_unit(std::string_view& text, std::string_view unit) {
  if (text.size() <= unit.size() || !equal_ignoring_case(text.substr(text.size() - unit.size()), unit)) {
    return false;
  }
  text.remove_suffix(unit.size());
  return true;
}

}  // namespace

bool Value::is(std::string_view word) const { return equal_ignoring_case(text, word); }

bool Value::yes() const { return Value{text, "no|yes"}.word_index() == 1; }

unsigned Value::word_index() const {
  const std::vector<std::string_view> choices = split(words, '|');
  std::string expected;
  for (unsigned i = 0; i < choices.size(); ++i) {
    if (is(choices[i])) return i;
    expected += i == 0 ? "" : i + 1 == choices.size() ? " or " : ", ";
    expected += choices[i];
  }
  throw Error("expected " + expected);
}

unsigned Value::word_bits() const {
  const auto members = static_cast<unsigned>(split(words, '|').size() - 2);  // less "all" and "none"
  unsigned bits = 0;
  for (const Value& part : parts(',')) {
    const unsigned index = part.word_index();
    if (index < members) bits |= 1U << index;
    if (part.is("all")) bits = (1U << members) - 1;
  }
  return bits;
}

std::uint64_t Value::number(std::uint64_t lowest, std::uint64_t highest) const {
  std::uint64_t result = 0;
  const bool read = has_hex_prefix(text) ? read_whole(text.substr(2), result, 16) : read_whole(text, result);
  if (read && result >= lowest && result <= highest) return result;
  if (highest == kNoLimit) throw Error(fmt::format("expected a whole number, at least {}", lowest));
  throw Error(fmt::format("expected a whole number from {} to {}", lowest, highest));
}

int Value::integer(int lowest) const {
  int result = 0;
  if (read_whole(text, result) && result >= lowest) return result;
  throw Error(fmt::format("expected a whole number, at least {}", lowest));
}

std::uint64_t Value::bytes(std::uint64_t lowest) const {
  std::string_view digits = text;
  const std::uint64_t unit = remove_unit(digits, "k")   ? kKiB
                             : remove_unit(digits, "m") ? kMiB
                             : remove_unit(digits, "g") ? kGiB
                                                        : 1;
  const std::uint64_t count = Value{digits}.number();
  if (count > kNoLimit / unit) throw Error("the size is too large");
  if (count * unit < lowest) throw Error(fmt::format("expected at least {} bytes", lowest));
  return count * unit;
}

std::uint64_t Value::hex(std::uint64_t highest) const {
  std::uint64_t result = 0;
  if (read_whole(has_hex_prefix(text) ? text.substr(2) : text, result, 16) && result <= highest)
    return result;
  throw Error(fmt::format("expected a hexadecimal number up to {:#x}", highest));
}

double Value::real(double highest) const {
  double result = 0;
  if (read_whole(text, result) && result >= 0 && result <= highest) return result;
  throw Error(fmt::format("expected a number from 0 to {}", highest));
}

double Value::seconds() const {
  constexpr double kLongest = 1e8;
  std::string_view digits = text;
  const double unit = remove_unit(digits, "ms")  ? 0.001
                      : remove_unit(digits, "m") ? 60
                      : remove_unit(digits, "h") ? 3600
                                                 : 1;
  if (unit == 1) remove_unit(digits, "s");
  return Value{digits}.real(kLongest) * unit;
}

std::string Value::string() const {
  if (text.empty()) throw Error("the value is empty");
  return std::string(text);
}

std::vector<std::string> Value::list() const {
  std::vector<std::string> items;
  for (const std::string_view item : split(text, ',')) {
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

std::string Value::path() const {
  const auto home = environment->get("HOME");
  return home && text.starts_with("~/") ? std::string(*home).append(text.substr(1)) : string();
}

FilePattern Value::file() const { return FilePattern::parse(text, *environment); }

Destination Value::to_fd() const {
  const int fd = integer(-1);  // -1 is the customary way to ask for no output
  return {.kind = fd < 0 ? Destination::Kind::kNone : Destination::Kind::kFd, .fd = fd};
}

Destination Value::to_file() const { return {.kind = Destination::Kind::kFile, .file = file()}; }

Destination Value::to_socket() const {
  constexpr std::uint16_t kDefaultPort = 1500;
  const std::vector<Value> pieces = parts(':');
  in_addr address{};
  if (pieces.size() > 2 || inet_pton(AF_INET, std::string(pieces[0].text).c_str(), &address) != 1) {
    throw Error("expected an IPv4 address and a port, such as 127.0.0.1:1500");
  }
  return {.kind = Destination::Kind::kSocket,
          .ipv4 = ntohl(address.s_addr),
          .port = pieces.size() == 2 ? static_cast<std::uint16_t>(pieces[1].number(1, 65535)) : kDefaultPort};
}

CacheShape Value::cache() const {
  const std::vector<Value> pieces = parts(',');
  if (pieces.size() != 3) throw Error("expected size,associativity,line size, such as 32768,8,64");
  const CacheShape shape{static_cast<unsigned>(pieces[0].number(1, 2 * kGiB)),
                         static_cast<unsigned>(pieces[1].number(1, kMiB)),
                         static_cast<unsigned>(pieces[2].number(16, kPageSize))};
  const std::uint64_t set_size = std::uint64_t{shape.ways} * shape.line_size;
  if (!std::has_single_bit(shape.line_size)) throw Error("the line size is not a power of two");
  if (shape.size % set_size != 0 || !std::has_single_bit(shape.size / set_size)) {
    throw Error("the number of sets, size / (associativity * line size), is not a power of two");
  }
  return shape;
}

FunctionDepth Value::function_depth() const {
  constexpr unsigned kDeepest = 1'000'000;
  return {string(), static_cast<unsigned>(Value{suffix}.number(0, kDeepest))};
}

std::vector<Value> Value::parts(char separator) const {
  std::vector<Value> pieces;
  for (const std::string_view piece : split(text, separator)) {
    pieces.push_back({trim(piece), words, suffix, environment});
  }
  return pieces;
}

}  // namespace mylna::options
