#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "debuginfo/symbolizer.h"

// What RemoteSymbolizer and mylna-symbolizer say to each other: one answer for each request, each
// preceded by its length.
namespace mylna::debuginfo::protocol {

inline constexpr int kHelperFd = 3;
inline constexpr std::uint64_t kMaxMessageSize = 1 * kGiB;

struct Request {
  enum Kind : std::uint8_t { kFrames, kDataSymbol };
  Kind kind = kFrames;
  Module module;
  std::vector<Address> addresses;
};

// The helper's command line, without its name.
struct Arguments {
  SymbolizerSettings settings;
  std::string working_directory;
  std::uint64_t patience_ms = 0;

  std::vector<std::string> encode() const;
  static std::optional<Arguments> decode(std::span<const char* const> words);
};

std::string encode_request(const Request& request);
// The helper's side: nothing if the request is malformed.
std::optional<std::string> answer(std::string_view request, Symbolizer& symbolizer);
// Returns how many addresses were visited, which is all of them unless the answer is malformed.
std::size_t decode_frames(std::string_view answer, const Request& request, const Symbolizer::Visitor& visit);
std::optional<DataSymbol> decode_data_symbol(std::string_view answer);

}  // namespace mylna::debuginfo::protocol
