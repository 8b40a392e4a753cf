// The JSON of mylna --json-file, which docs/output.md describes.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.h"
#include "viewer/findings/readers.h"

namespace mylna::findings {
namespace {

using nlohmann::json;

constexpr std::uint64_t kJsonVersion = 1;

// Every accessor returns a reference or a scalar: copying a value would recurse as deep as the file nests.
const json::array_t& list_in(const json& object, const char* name) {
  static const json::array_t none;
  return object.contains(name) ? object.at(name).get_ref<const json::array_t&>() : none;
}

std::string text_in(const json& object, const char* name) { return object.value(name, std::string()); }

std::uint64_t count_in(const json& object, const char* name) { return object.value(name, std::uint64_t{0}); }

Section json_section(std::string title, const json& holder) {
  Section section{.title = std::move(title)};
  for (const json& frame : list_in(holder, "stack")) {
    section.frames.push_back({.address = std::strtoull(text_in(frame, "ip").c_str(), nullptr, 16),
                              .function = text_in(frame, "function"),
                              .object = text_in(frame, "object"),
                              .file = path_in(text_in(frame, "directory"), text_in(frame, "file")),
                              .line = count_in(frame, "line")});
  }
  return section;
}

Finding json_finding(const json& error) {
  Finding finding{.kind = error.at("kind").get<std::string>(),
                  .what = text_in(error, "what"),
                  .count = std::max<std::uint64_t>(1, count_in(error, "count")),
                  .sections = {json_section("", error)},
                  .suppression = text_in(error, "suppression")};
  while (finding.suppression.ends_with('\n')) finding.suppression.pop_back();
  for (const json& note : list_in(error, "notes"))
    finding.sections.push_back(json_section(text_in(note, "what"), note));
  if (error.contains("leak")) {
    finding.leaked_bytes = count_in(error.at("leak"), "bytes");
    finding.leaked_blocks = count_in(error.at("leak"), "blocks");
  }
  return finding;
}

ProcessReport json_process(const json& root, std::string_view name) {
  if (!root.is_object() || text_in(root, "format") != "mylna-errors") {
    throw Error(fmt::format(
        R"({}: this JSON is not from mylna --json-file: its "format" is not "mylna-errors")", name));
  }
  if (count_in(root, "version") != kJsonVersion) {
    throw Error(fmt::format("{}: the report has version {}, and only version {} can be read", name,
                            count_in(root, "version"), kJsonVersion));
  }
  ProcessReport process{.file = std::string(name), .pid = count_in(root, "pid")};
  for (const json& word : list_in(root, "command")) {
    process.command += (process.command.empty() ? "" : " ") + word.get<std::string>();
  }
  for (const json& error : list_in(root, "errors")) process.findings.push_back(json_finding(error));
  if (root.contains("fatal_signal")) {
    const json& signal = root.at("fatal_signal");
    process.findings.push_back(fatal_signal(count_in(signal, "number"), text_in(signal, "name"), "",
                                            json_section("", signal).frames));
  }
  return process;
}

}  // namespace

std::vector<ProcessReport> parse_json_report(std::string_view bytes, std::string_view name) {
  std::vector<ProcessReport> processes;
  std::istringstream stream{std::string(bytes)};
  try {
    while (!(stream >> std::ws).eof()) {
      json root;
      stream >> root;
      processes.push_back(json_process(root, name));
    }
  } catch (const json::exception& error) {
    const std::string_view cause =
        error.what();  // "[json.exception.parse_error.101] parse error at line 3, ..."
    throw Error(fmt::format("{}: malformed report: {}", name, cause.substr(cause.find("] ") + 2, 200)));
  }
  return processes;
}

}  // namespace mylna::findings
