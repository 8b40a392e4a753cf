#include "debuginfo/protocol.h"

#include <array>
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
  bool flag() { return number<std::uint8_t>() != 0; }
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
    if (in.flag()) frame.*text = in.text();
  }
}

void write_variable(MessageWriter& out, const Variable& variable) {
  out.number(variable.layout);
  for (const std::string* text : {&variable.name, &variable.declaration, &variable.file}) out.text(*text);
  out.number(variable.line);
  out.number<std::uint32_t>(variable.scope.size());
  for (const Range range : variable.scope) out.number(range);
}

Variable read_variable(MessageReader& in) {
  Variable variable{in.number<Variable::Layout>(), std::string(in.text()), std::string(in.text()),
                    std::string(in.text()), in.number<int>()};
  for (auto count = in.number<std::uint32_t>(); count != 0 && !in.failed; --count)
    variable.scope.push_back(in.number<Range>());
  return variable;
}

void write_place(MessageWriter& out, const std::optional<Place>& place) {
  if (!place) return;
  write_variable(out, place->variable);
  out.text(place->path);
  out.number(place->offset);
  out.number(place->is_atomic);
}

}  // namespace

std::string Greeting::encode() const {
  MessageWriter out;
  out.text(settings.debug_root);
  out.text(settings.extra_debuginfo_path);
  out.number(settings.inlined_frames);
  out.number(settings.name_plt_stubs);
  out.text(working_directory);
  out.number(patience_ms);
  return std::move(out.bytes);
}

Greeting Greeting::decode(std::string_view bytes) {
  MessageReader in{bytes};
  return {{std::string(in.text()), std::string(in.text()), in.flag(), in.flag()},
          std::string(in.text()),
          in.number<std::uint64_t>()};
}

std::string Request::encode() const {
  MessageWriter out;
  out.number(kind);
  out.text(module.path);
  out.number(module.range);
  out.number(module.bias);
  out.number(version.has_value());
  if (version) {
    out.number(version->stamp);
    out.text(version->build_id);
  }
  for (const Address address : addresses) out.number(address);
  return std::move(out.bytes);
}

std::optional<Request> Request::decode(std::string_view bytes) {
  MessageReader in{bytes};
  Request request{in.number<Kind>(), {std::string(in.text()), in.number<Range>(), in.number<Address>()}};
  if (in.flag()) request.version = {in.number<FileStamp>(), std::string(in.text())};
  while (!in.rest.empty()) request.addresses.push_back(in.number<Address>());
  if (in.failed || request.addresses.empty()) return std::nullopt;
  return request;
}

std::string answer(const Request& request, Symbolizer& symbolizer) {
  const auto& [kind, module, addresses, version] = request;
  MessageWriter out{std::string(1, kAnswer)};
  if (kind == Request::kVariables) {
    if (const auto function = symbolizer.variables_of(module, addresses.front())) {
      out.number(function->traits);
      for (const Variable& variable : function->variables) write_variable(out, variable);
    }
  } else if (kind == Request::kLocalPlace) {
    if (addresses.size() == 3)
      write_place(out, symbolizer.local_place(module, addresses[0], addresses[1], addresses[2]));
  } else if (kind == Request::kGlobalPlace) {
    write_place(out, symbolizer.global_place(module, addresses.front()));
  } else if (kind == Request::kSource) {
    const SourceText source = symbolizer.source_at(module, addresses.front());
    out.number(source.column);
    out.number<std::uint8_t>(source.nearby.size());
    for (const std::string& line : source.nearby) out.text(line);
    for (const std::string& line : source.lines) out.text(line);
  } else if (kind != Request::kDataSymbol) {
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

std::optional<FunctionVariables> decode_variables(std::string_view answer) {
  MessageReader in{answer};
  FunctionVariables function{in.number<FunctionVariables::Traits>()};
  while (!in.rest.empty()) function.variables.push_back(read_variable(in));
  if (in.failed) return std::nullopt;
  return function;
}

std::optional<Place> decode_place(std::string_view answer) {
  MessageReader in{answer};
  Place place{read_variable(in), std::string(in.text()), in.number<std::uint64_t>(), in.flag()};
  if (in.failed) return std::nullopt;
  return place;
}

SourceText decode_source(std::string_view answer) {
  MessageReader in{answer};
  SourceText source{.column = in.number<int>()};
  for (int left = in.number<std::uint8_t>(); left > 0; --left) source.nearby.emplace_back(in.text());
  while (!in.rest.empty()) source.lines.emplace_back(in.text());
  return source;
}

}  // namespace mylna::debuginfo::protocol
