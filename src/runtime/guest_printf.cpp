#include "runtime/guest_printf.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "guest/memory.h"

namespace mylna::runtime {
namespace {

constexpr long kWidestField = 1 << 16;

// The ABI's va_list.
struct ArgumentList {
  std::uint32_t integer_offset, float_offset;
  Address on_stack, saved_registers;

  std::uint64_t next_integer() { return next(integer_offset, 48, 8); }
  double next_double() { return std::bit_cast<double>(next(float_offset, 176, 16)); }
  long double next_long_double() {
    on_stack = align_up(on_stack, 16) + 16;
    return guest::read<long double>(on_stack - 16).value_or(0);
  }
  std::uint64_t next(std::uint32_t& offset, std::uint32_t limit, std::uint32_t step) {
    const Address place = offset < limit ? saved_registers + (offset += step) - step : (on_stack += 8) - 8;
    return guest::read<std::uint64_t>(place).value_or(0);
  }
};

template <class Value>
std::string convert(const std::string& conversion, Value value) {
  std::string text(std::max(std::snprintf(nullptr, 0, conversion.c_str(), value), 0), 0);
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

std::string_view take_any_of(std::string_view& text, std::string_view bytes) {
  const std::string_view run = text.substr(0, text.find_first_not_of(bytes));
  text.remove_prefix(run.size());
  return run;
}

long take_field_size(std::string_view& format, ArgumentList& arguments) {
  const long size = take_any_of(format, "*").empty()
                        ? std::strtol(std::string(take_any_of(format, "0123456789")).c_str(), nullptr, 10)
                        : static_cast<int>(arguments.next_integer());
  return std::clamp(size, -kWidestField, kWidestField);
}

// With a precision, the bytes need no terminator.
std::string string_argument(Address string, long precision) {
  if (precision < 0) return guest::read_string(string).value_or("(null)");
  std::string text;
  while (std::ssize(text) < precision) {
    const char byte = guest::read<char>(string + text.size()).value_or(0);
    if (byte == 0) break;
    text += byte;
  }
  return text;
}

// `format` starts after the percent sign.
std::string take_conversion(std::string_view& format, ArgumentList& arguments) {
  const std::string_view whole = format;
  std::string spec = '%' + std::string(take_any_of(format, "-+ #0'"));
  if (const long width = take_field_size(format, arguments); width != 0) spec += std::to_string(width);
  const long precision = take_any_of(format, ".").empty() ? -1 : take_field_size(format, arguments);
  if (precision >= 0) spec += '.' + std::to_string(precision);
  const std::string_view length = take_any_of(format, "hlLqjzt");
  const char letter = format.empty() ? '\0' : format.front();
  if (letter != 0) format.remove_prefix(1);
  const auto is_one_of = [letter](std::string_view letters) { return letters.find(letter) != letters.npos; };

  if (letter == '%') return "%";
  if (letter == 's') return convert(spec + 's', string_argument(arguments.next_integer(), precision).c_str());
  if (letter == 'p') return convert("0x%lX", arguments.next_integer());
  if (is_one_of("diouxXc")) {
    if (letter == 'c' || length.empty() || length.front() == 'h')
      return convert(spec + (length == "hh" || length == "h" ? std::string(length) : "") + letter,
                     static_cast<int>(arguments.next_integer()));
    return convert(spec + 'l' + letter, arguments.next_integer());
  }
  if (is_one_of("fFeEgGaA")) {
    return length == "L" ? convert(spec + 'L' + letter, arguments.next_long_double())
                         : convert(spec + letter, arguments.next_double());
  }
  return '%' + std::string(whole.substr(0, whole.size() - format.size()));
}

}  // namespace

std::string format_guest_text(Address format, Address argument_list) {
  const std::string pattern = guest::read_string(format).value_or("");
  ArgumentList arguments = guest::read<ArgumentList>(argument_list).value_or(ArgumentList{});
  std::string text;
  for (std::string_view rest = pattern; !rest.empty();) {
    const char byte = rest.front();
    rest.remove_prefix(1);
    text += byte == '%' ? take_conversion(rest, arguments) : std::string(1, byte);
  }
  return text;
}

}  // namespace mylna::runtime
