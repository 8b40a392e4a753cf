#include "report/json_formats.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cctype>
#include <nlohmann/json.hpp>
#include <set>

#include "report/suppression_generator.h"

namespace mylna::report {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& document) {
  return document.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

void set_if_known(Json& object, const char* name, std::string_view text) {
  if (!text.empty()) object[name] = text;
}

Json json_thread(const Thread& thread) {
  Json object = {{"id", thread.id}};
  set_if_known(object, "name", thread.name);
  return object;
}

Json json_stack(const Frames& frames, const options::Options& options) {
  Json stack = Json::array();
  for (const Frame& frame : down_to_main(frames, options)) {
    Json object = {{"ip", fmt::format("0x{:X}", frame.pc)}};
    set_if_known(object, "object", frame.object);
    set_if_known(object, "function", shown_name(frame, options));
    set_if_known(object, "linkage_name", frame.linkage_name);
    set_if_known(object, "directory", frame.directory);
    set_if_known(object, "file", frame.file);
    if (frame.line > 0) object["line"] = frame.line;
    if (frame.inlined) object["inlined"] = true;
    if (frame.user) object["user"] = true;
    stack.push_back(std::move(object));
  }
  return stack;
}

Json json_error(const Finding& finding, const options::Options& options) {
  const Report& report = finding.report;
  Json error = {{"kind", report.kind}, {"what", report.headline}, {"count", finding.count}};
  error["thread"] = json_thread(report.thread);
  if (const auto& leak = report.leak) {
    error["leak"] = {{"kind", name_of(leak->kind)}, {"bytes", leak->bytes}, {"blocks", leak->blocks}};
  }
  error["stack"] = json_stack(finding.frames, options);
  error["notes"] = Json::array();
  for (std::size_t i = 0; i < report.notes.size(); ++i) {
    error["notes"].push_back(
        {{"what", report.notes[i].text}, {"stack", json_stack(finding.note_frames[i], options)}});
  }
  error["suppression"] = short_suppression(report, finding.frames).text();
  return error;
}

std::string uri_path(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

std::string source_root(const options::Options& options) {
  return options.first_directory + (options.first_directory.ends_with('/') ? "" : "/");
}

Json sarif_message(std::string_view text) { return {{"text", text}}; }

Json sarif_location(const Frame& frame, const options::Options& options) {
  Json location = Json::object();
  const std::string path = frame.file.empty() ? frame.object : frame.path();
  const std::string root = source_root(options);
  if (path.starts_with(root)) {
    location["physicalLocation"]["artifactLocation"] = {{"uri", uri_path(path.substr(root.size()))},
                                                        {"uriBaseId", "SRCROOT"}};
  } else if (!path.empty()) {
    location["physicalLocation"]["artifactLocation"]["uri"] =
        (path[0] == '/' ? "file://" : "") + uri_path(path);
  }
  if (!frame.file.empty() && frame.line > 0) location["physicalLocation"]["region"]["startLine"] = frame.line;
  if (!frame.function.empty()) {
    location["logicalLocations"].push_back({{"fullyQualifiedName", frame.function}, {"kind", "function"}});
  }
  return location;
}

// Adds one of a finding's stacks, and returns the location that stands for it.
Json add_sarif_stack(Json& result, std::string_view title, const Frames& all,
                     const options::Options& options) {
  const std::span<const Frame> frames = down_to_main(all, options);
  Json stack = {{"message", sarif_message(title)}};
  for (const Frame& frame : frames) stack["frames"].push_back({{"location", sarif_location(frame, options)}});
  result["stacks"].push_back(std::move(stack));
  const Frame* const user = first_user_frame(frames);
  return sarif_location(user != nullptr ? *user : frames[0], options);
}

// FNV-1a, since the value must be the same in every build of mylna.
std::string fingerprint(const Finding& finding) {
  std::string identity = finding.report.kind;
  for (const Frame& frame : finding.frames) {
    if (frame.user) identity += '|' + frame.function;
  }
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char c : identity) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

Json sarif_result(const Finding& finding, const options::Options& options) {
  const Report& report = finding.report;
  const bool certain = !report.leak || report.leak->kind == options::LeakKind::kDefinite;
  Json result = {{"ruleId", report.kind},
                 {"level", finding.count == 0 ? "note"
                           : certain          ? "error"
                                              : "warning"}};
  std::string message = report.headline;
  for (const Note& note : report.notes) message += '\n' + note.text;
  result["message"] = sarif_message(message);
  if (!finding.frames.empty()) {
    Json location = add_sarif_stack(result, report.headline, finding.frames, options);
    result["locations"].push_back(std::move(location));
  }
  for (std::size_t i = 0; i < report.notes.size(); ++i) {
    if (finding.note_frames[i].empty()) continue;
    Json location = add_sarif_stack(result, report.notes[i].text, finding.note_frames[i], options);
    location["id"] = i;
    location["message"] = sarif_message(report.notes[i].text);
    result["relatedLocations"].push_back(std::move(location));
  }
  if (finding.count > 0) result["occurrenceCount"] = finding.count;
  result["partialFingerprints"]["mylnaContext/v1"] = fingerprint(finding);
  return result;
}

}  // namespace

std::string json_document(const Run& run) {
  Json document = {{"format", "mylna-errors"}, {"version", 1}, {"tool", run.tool.name}, {"pid", getpid()}};
  document["command"] = run.options.command;
  document["errors"] = Json::array();
  for (const Finding* finding : run.own_findings())
    document["errors"].push_back(json_error(*finding, run.options));
  if (const auto& death = run.death) {
    document["fatal_signal"] = {{"number", death->signal.number},
                                {"name", death->name()},
                                {"what", death->headline()},
                                {"thread", json_thread(death->signal.thread)},
                                {"stack", json_stack(death->frames, run.options)}};
  }
  document["summary"] = {{"errors", run.counts.errors},
                         {"contexts", run.counts.contexts},
                         {"suppressed", run.counts.suppressed},
                         {"suppressed_contexts", run.counts.suppressed_contexts}};
  document["totals"] = Json::object();
  for (const auto& [name, value] : run.totals) document["totals"][name] = value;
  document["used_suppressions"] = Json::array();
  for (const Suppression& entry : run.suppressions) {
    if (entry.uses == 0) continue;
    document["used_suppressions"].push_back(
        {{"name", entry.name}, {"file", entry.file}, {"line", entry.line}, {"count", entry.uses}});
  }
  return dump(document);
}

std::string sarif_document(const Run& run) {
  Json results = Json::array();
  Json rules = Json::array();
  std::set<std::string> kinds;
  const auto add = [&](const Finding& finding) {
    results.push_back(sarif_result(finding, run.options));
    if (kinds.insert(finding.report.kind).second) rules.push_back({{"id", finding.report.kind}});
  };
  for (const Finding* finding : run.own_findings()) add(*finding);
  if (const auto& death = run.death) {
    add({.report = {.kind = "FatalSignal", .headline = death->headline()},
         .frames = death->frames,
         .count = 1});
  }
  Json sarif_run;
  sarif_run["tool"]["driver"] = {{"name", "mylna"}, {"version", MYLNA_VERSION}, {"rules", std::move(rules)}};
  sarif_run["originalUriBaseIds"]["SRCROOT"]["uri"] = "file://" + uri_path(source_root(run.options));
  sarif_run["results"] = std::move(results);
  Json document = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
  document["runs"].push_back(std::move(sarif_run));
  return dump(document);
}

}  // namespace mylna::report
