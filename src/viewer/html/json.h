#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mylna::html {

// Writes JSON as it goes: a page holds millions of numbers, too many to build a tree of.
// Bytes that are not UTF-8 pass through, and the browser's decoder replaces them.
class Json {
 public:
  Json& begin_object() { return open('{'); }
  Json& end_object() { return close('}'); }
  Json& begin_array() { return open('['); }
  Json& end_array() { return close(']'); }
  Json& key(std::string_view name);

  Json& value(std::string_view text);
  Json& value(const Json& other) { return literal(other.text_); }
  Json& null() { return literal("null"); }

  template <std::integral Number>
  Json& value(Number number) {
    if constexpr (std::same_as<Number, bool>) return literal(number ? "true" : "false");
    return literal(std::to_string(number));
  }

  template <class Item>
  Json& value(const std::vector<Item>& items) {
    return begin_array().items(items).end_array();
  }

  template <class Item>
  Json& items(const std::vector<Item>& list) {
    for (const Item& item : list) value(item);
    return *this;
  }

  template <class... Value>
  Json& values(const Value&... each) {
    (value(each), ...);
    return *this;
  }

  template <class... Value>
  Json& tuple(const Value&... each) {
    return begin_array().values(each...).end_array();
  }

  template <class Value>
  Json& field(std::string_view name, const Value& content) {
    return key(name).value(content);
  }

  const std::string& text() const { return text_; }

 private:
  Json& literal(std::string_view text);
  Json& open(char bracket) { return literal({&bracket, 1}); }
  Json& close(char bracket);

  std::string text_;
};

}  // namespace mylna::html
