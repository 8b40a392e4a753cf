#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/address.h"

namespace mylna::tool {

// The words of a monitor command, taken from the front. What is wrong with one is thrown as Error.
class CommandWords {
 public:
  using Keywords = std::initializer_list<std::string_view>;

  explicit CommandWords(std::string_view text);

  bool empty() const { return rest_.empty(); }
  std::string_view peek() const;
  std::string_view take();
  // Takes the next word if it is one of `keywords`, or the start of just one, and returns that keyword.
  // Otherwise the result is empty.
  std::string_view take_if(Keywords keywords);
  std::string_view take_one_of(Keywords keywords);
  std::uint64_t take_number(std::string_view what);
  // "ADDRESS", "ADDRESS LENGTH" or "ADDRESS[LENGTH]".
  Range take_range();

 private:
  std::string_view rest_;
};

}  // namespace mylna::tool
