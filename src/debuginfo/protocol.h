#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "debuginfo/mapped_file.h"
#include "debuginfo/symbolizer.h"

// What RemoteSymbolizer and mylna-broker say to each other. The client sends a request, and reads replies
// until one is the answer.
namespace mylna::debuginfo::protocol {

// With which a connection is made.
struct Greeting {
  SymbolizerSettings settings;
  std::string working_directory;
  std::uint64_t patience_ms = 0;

  std::string encode() const;
  static Greeting decode(std::string_view bytes);
};

struct Request {
  enum Kind : std::uint8_t {
    kFrames,
    kDataSymbol,
    kPrepare,  // which gets no reply
    kVariables,
    kLocalPlace,  // its addresses are the pc, the index and the offset
    kGlobalPlace,
    kSource,
  };
  Kind kind = kFrames;
  Module module;
  std::vector<Address> addresses;
  std::optional<FileVersion> version;  // stands for the module's `file`

  std::string encode() const;
  static std::optional<Request> decode(std::string_view bytes);
};

// The first byte of a reply.
enum Reply : char {
  kAnswer = 'a',
  // The path no longer leads to the file. The client sends its bytes in pieces, and then an empty message.
  kSendFile = 'f',
  kStillWorking = 'w',
};

// The broker's side: the whole reply.
std::string answer(const Request& request, Symbolizer& symbolizer);
// These take the reply without its first byte.
// Returns how many addresses were visited, which is all of them unless the answer is malformed.
std::size_t decode_frames(std::string_view answer, const Request& request, const Symbolizer::Visitor& visit);
std::optional<DataSymbol> decode_data_symbol(std::string_view answer);
std::optional<FunctionVariables> decode_variables(std::string_view answer);
std::optional<Place> decode_place(std::string_view answer);
SourceText decode_source(std::string_view answer);

}  // namespace mylna::debuginfo::protocol
