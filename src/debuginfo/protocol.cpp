#include "debuginfo/protocol.h"

#include <array>
#include <cstdlib>
#include <cstring>

namespace mylna::debuginfo::protocol {
namespace {

// Neighbouring addresses mostly share their texts, so a frame carries only those that differ from
// the last frame at the same distance from the real function.
constexpr std::array kFrameTexts = {&Frame::function, &Frame::linkage_name, &Frame::plain_name,
                                    &Frame::directory, &Frame::file};

struct MessageWriter {
  std::string bytes;

  template <class T>
  void number(T value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void text(std::string_view value) {
    number<std::uint32_t>(value.size());
    bytes += value;
  }
};

struct MessageReader {
  std::string_view rest;
  bool failed = false;

  std::string_view take(std::size_t size) {
    failed = failed || size > rest.size();
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  }
  template <class T>
  T number() {
    T value{};
    if (const std::string_view taken = take(sizeof value); !failed)
      std::memcpy(&value, taken.data(), sizeof value);
    return value;
  }
  std::string_view text() { return take(number<std::uint32_t>()); }
};

void write_frame(MessageWriter& out, const Frame& frame, Frame& previous) {
  out.number(frame.line);
  out.number(frame.function_start);
  for (const auto text : kFrameTexts) {
    const bool changed = frame.*text != previous.*text;
    out.number<std::uint8_t>(changed);
    if (changed) out.text(previous.*text = frame.*text);
  }
}

void read_frame(MessageReader& in, Frame& frame) {
  frame.line = in.number<int>();
  frame.function_start = in.number<Address>();
  for (const auto text : kFrameTexts) {
    if (in.number<std::uint8_t>() != 0) frame.*text = in.text();
  }
}

}  // namespace

std::vector<std::string> Arguments::encode() const {
  return {settings.debug_root,
          settings.extra_debuginfo_path,
          settings.inlined_frames ? "1" : "0",
          settings.name_plt_stubs ? "1" : "0",
          working_directory,
          std::to_string(patience_ms)};
}

std::optional<Arguments> Arguments::decode(std::span<const char* const> words) {
  if (words.size() != Arguments().encode().size()) return std::nullopt;
  return Arguments{{words[0], words[1], *words[2] == '1', *words[3] == '1'},
                   words[4],
                   std::strtoull(words[5], nullptr, 10)};
}

std::string encode_request(const Request& request) {
  MessageWriter out;
  out.number(request.kind);
  out.text(request.module.path);
  out.number(request.module.range);
  out.number(request.module.bias);
  for (const Address address : request.addresses) out.number(address);
  return std::move(out.bytes);
}

std::optional<std::string> answer(std::string_view request, Symbolizer& symbolizer) {
  MessageReader in{request};
  const auto kind = in.number<Request::Kind>();
  const Module module{std::string(in.text()), in.number<Range>(), in.number<Address>()};
  std::vector<Address> addresses;
  while (!in.rest.empty()) addresses.push_back(in.number<Address>());
  if (in.failed || addresses.empty()) return std::nullopt;

  MessageWriter out;
  if (kind == Request::kFrames) {
    std::vector<Frame> previous;  // outermost first
    symbolizer.resolve_each(module, addresses, [&](std::size_t, std::span<const Frame> frames) {
      if (previous.size() < frames.size()) previous.resize(frames.size());
      out.number<std::uint8_t>(frames.size());
      for (std::size_t depth = 0; depth < frames.size(); ++depth) {
        write_frame(out, frames[frames.size() - 1 - depth], previous[depth]);
      }
    });
  } else if (const auto symbol = symbolizer.data_symbol(module, addresses.front())) {
    out.text(symbol->name);
    out.text(symbol->linkage_name);
    out.number(symbol->offset);
  }
  return std::move(out.bytes);
}

std::size_t decode_frames(std::string_view answer, const Request& request, const Symbolizer::Visitor& visit) {
  MessageReader in{answer};
  std::vector<Frame> frames;  // an answer uses the last ones, so the real function stays in place
  for (std::size_t index = 0; index < request.addresses.size(); ++index) {
    const std::size_t count = in.number<std::uint8_t>();
    if (count > frames.size())
      frames.insert(frames.begin(), count - frames.size(), {.object = request.module.path});
    for (std::size_t depth = 0; depth < count; ++depth) {
      Frame& frame = frames[frames.size() - 1 - depth];
      frame.pc = request.addresses[index];
      frame.inlined = depth > 0;
      read_frame(in, frame);
    }
    if (in.failed || count == 0) return index;
    visit(index, std::span(frames).last(count));
  }
  return request.addresses.size();
}

std::optional<DataSymbol> decode_data_symbol(std::string_view answer) {
  MessageReader in{answer};
  DataSymbol symbol{std::string(in.text()), std::string(in.text()), in.number<std::uint64_t>()};
  if (in.failed) return std::nullopt;
  return symbol;
}

}  // namespace mylna::debuginfo::protocol
