// Each type lists its fields once, in a function `fields`, which both JsonWriter and JsonReader run.

#include "findings/json.h"

#include <fmt/core.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.h"

namespace mylna::findings {
namespace {

constexpr std::string_view kJsonFormat = "mylna-errors";
constexpr std::uint64_t kJsonVersion = 1;
constexpr std::string_view kRoleNames[] = {"", "other_thread", "thread_start", "lock"};

// A value as it is spelled in the file.
struct Hex {
  Address value = 0;
  bool operator==(const Hex&) const = default;
};

template <class Value>
concept JsonScalar = std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string> ||
    std::is_same_v<Value, decltype(Document::totals)>;

// io.always() is a field that is written even if it is empty or 0, and io.if_known() one that is not.
// What is not a member as it stands is copied out, visited, and copied back.
void lock_fields(auto& io, std::vector<Address>& locks) {
  std::vector<Hex> spelled;
  for (const Address lock : locks) spelled.push_back({lock});
  io.if_known("locks", spelled);
  locks.clear();
  for (const Hex lock : spelled) locks.push_back(lock.value);
}

void stack_fields(auto& io, Frames& stack) {
  io.always("stack", stack);
  if (io.reads) classify_shown(stack);
}

void fields(auto& io, Thread& thread) {
  io.always("id", thread.id);
  io.if_known("name", thread.name);
}

void fields(auto& io, Frame& frame) {
  Hex ip{frame.pc};
  io.always("ip", ip);
  frame.pc = ip.value;
  io.if_known("object", frame.object);
  io.if_known("function", frame.function);
  io.if_known("linkage_name", frame.linkage_name);
  io.if_known("plain_name", frame.plain_name);
  io.if_known("directory", frame.directory);
  io.if_known("file", frame.file);
  io.if_known("line", frame.line);
  io.if_known("inlined", frame.inlined);
  io.if_known("user", frame.user);
}

void fields(auto& io, Note& note) {
  io.always("what", note.text);
  std::string role(kRoleNames[static_cast<unsigned>(note.role)]);
  io.if_known("role", role);
  note.role = static_cast<Role>((std::ranges::find(kRoleNames, role) - kRoleNames) % std::size(kRoleNames));
  io.if_known("thread", note.thread);
  lock_fields(io, note.locks);
  stack_fields(io, note.stack);
}

void fields(auto& io, Descriptor& descriptor) {
  io.always("number", descriptor.number);
  io.if_known("path", descriptor.path);
  io.if_known("inherited", descriptor.inherited);
}

struct JsonLeak {
  std::string kind;
  Leak amount;
};

void fields(auto& io, JsonLeak& leak) {
  io.always("kind", leak.kind);
  io.always("bytes", leak.amount.bytes);
  io.always("blocks", leak.amount.blocks);
}

void fields(auto& io, Finding& finding) {
  std::string kind(finding.kind_name()), what = finding.headline();
  io.required("kind", kind);
  io.always("what", what);
  if (io.reads) finding.read_headline(kind, what);
  io.always("count", finding.count);
  io.if_known("size", finding.facts.size);
  io.if_known("function", finding.facts.function);
  io.if_known("parameter", finding.facts.parameter);
  io.if_known("fault", finding.facts.fault);
  io.always("thread", finding.thread);
  lock_fields(io, finding.locks);
  if (const auto leak_kind = leak_kind_of(finding.kind)) {
    JsonLeak leak{std::string(name_of(*leak_kind)), finding.leak.value_or(Leak{})};
    io.always("leak", leak);
    finding.leak = leak.amount;
  }
  io.if_known("descriptor", finding.descriptor);
  stack_fields(io, finding.stack);
  io.always("notes", finding.notes);
  io.always("suppression", finding.suppression);
}

void fields(auto& io, Death& death) {
  io.always("number", death.number);
  io.always("name", death.name);
  std::string what = death.headline();
  io.always("what", what);
  io.if_known("event", death.event);
  io.always("thread", death.thread);
  stack_fields(io, death.stack);
}

void fields(auto& io, ErrorCounts& counts) {
  io.always("errors", counts.errors);
  io.always("contexts", counts.contexts);
  io.always("suppressed", counts.suppressed);
  io.always("suppressed_contexts", counts.suppressed_contexts);
}

void fields(auto& io, UsedSuppression& entry) {
  io.always("name", entry.name);
  io.always("file", entry.file);
  io.always("line", entry.line);
  io.always("count", entry.count);
}

void fields(auto& io, Document& document) {
  io.always("tool", document.tool);
  io.always("pid", document.pid);
  io.always("command", document.command);
  io.always("errors", document.findings);
  io.if_known("fatal_signal", document.death);
  io.always("summary", document.counts);
  io.always("totals", document.totals);
  io.always("used_suppressions", document.used_suppressions);
  io.if_known("reached_error_limit", document.reached_error_limit);
  io.if_known("unfinished", document.breaks_off);
}

struct JsonWriter {
  using Json = nlohmann::ordered_json;
  static constexpr bool reads = false;

  void always(const char* name, auto& value) { object[name] = encode(value); }
  void required(const char* name, auto& value) { always(name, value); }

  template <class Value>
  void if_known(const char* name, Value& value) {
    if (value != Value{}) always(name, value);
  }
  template <class Value>
  void if_known(const char* name, std::optional<Value>& value) {
    if (value) always(name, *value);
  }

  template <class Value>
  static Json encode(Value& value) {
    if constexpr (JsonScalar<Value>) {
      return value;
    } else if constexpr (std::is_same_v<Value, Hex>) {
      return fmt::format("0x{:X}", value.value);
    } else if constexpr (std::ranges::range<Value>) {
      Json list = Json::array();
      for (auto& item : value) list.push_back(encode(item));
      return list;
    } else {
      JsonWriter writer;
      fields(writer, value);
      return std::move(writer.object);
    }
  }

  Json object = Json::object();
};

// It holds references only: copying a value would recurse as deep as the file nests.
struct JsonReader {
  using Json = nlohmann::json;
  static constexpr bool reads = true;

  void required(const char* name, auto& value) const { decode(object.at(name), value); }
  void always(const char* name, auto& value) const {
    if (object.contains(name)) required(name, value);
  }
  void if_known(const char* name, auto& value) const { always(name, value); }
  template <class Value>
  void if_known(const char* name, std::optional<Value>& value) const {
    if (object.contains(name)) required(name, value.emplace());
  }

  template <class Value>
  static void decode(const Json& json, Value& value) {
    if constexpr (JsonScalar<Value>) {
      json.get_to(value);
    } else if constexpr (std::is_same_v<Value, Hex>) {
      value.value = std::strtoull(json.get_ref<const std::string&>().c_str(), nullptr, 16);
    } else if constexpr (std::ranges::range<Value>) {
      for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
    } else {
      json.get_ref<const Json::object_t&>();  // throws for anything else
      const JsonReader reader{json};
      fields(reader, value);
    }
  }

  const Json& object;
};

Document json_document(const nlohmann::json& root, std::string_view name) {
  if (!root.is_object() || root.value("format", "") != kJsonFormat) {
    throw Error(fmt::format(R"({}: this JSON is not from mylna --json-file: its "format" is not "{}")", name,
                            kJsonFormat));
  }
  if (const auto version = root.value("version", std::uint64_t{0}); version != kJsonVersion) {
    throw Error(fmt::format("{}: the report has version {}, and only version {} can be read", name, version,
                            kJsonVersion));
  }
  Document document{.file = std::string(name)};
  JsonReader::decode(root, document);
  return document;
}

}  // namespace

std::string write_json(Document document) {
  JsonWriter writer;
  writer.object = {{"format", kJsonFormat}, {"version", kJsonVersion}};
  fields(writer, document);
  return writer.object.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

std::vector<Document> read_json(std::string_view bytes, std::string_view name) {
  std::vector<Document> documents;
  std::istringstream stream{std::string(bytes)};
  try {
    while (!(stream >> std::ws).eof()) {
      nlohmann::json root;
      stream >> root;
      documents.push_back(json_document(root, name));
    }
  } catch (const nlohmann::json::exception& error) {
    // "[json.exception.parse_error.101] parse error at line 3, ..."
    const std::string_view cause = error.what();
    throw Error(fmt::format("{}: malformed report: {}", name, cause.substr(cause.find("] ") + 2, 200)));
  }
  return documents;
}

}  // namespace mylna::findings
