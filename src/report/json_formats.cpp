#include "report/json_formats.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "findings/json.h"
#include "findings/suppression_generator.h"

namespace mylna::report {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& document) {
  return document.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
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
  // Meson compiles ../main.c, and code scanning knows that file as main.c.
  const std::string path =
      std::filesystem::path(frame.file.empty() ? frame.object : frame.path()).lexically_normal();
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
  std::string identity(finding.kind_name());
  for (const Frame& frame : finding.stack) {
    if (frame.user) identity += '|' + frame.function;
  }
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char c : identity) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

Json sarif_result(const Finding& finding, const options::Options& options) {
  const bool certain = !finding.leak || finding.kind == findings::Kind::kDefinitelyLost;
  Json result = {{"ruleId", finding.kind_name()},
                 {"level", finding.count == 0 ? "note"
                           : certain          ? "error"
                                              : "warning"}};
  std::string message = finding.headline();
  for (const findings::Note& note : finding.notes) message += '\n' + note.text;
  result["message"] = sarif_message(message);
  if (!finding.stack.empty()) {
    Json location = add_sarif_stack(result, finding.headline(), finding.stack, options);
    result["locations"].push_back(std::move(location));
  }
  for (std::size_t i = 0; i < finding.notes.size(); ++i) {
    if (finding.notes[i].stack.empty()) continue;
    Json location = add_sarif_stack(result, finding.notes[i].text, finding.notes[i].stack, options);
    location["id"] = i;
    location["message"] = sarif_message(finding.notes[i].text);
    result["relatedLocations"].push_back(std::move(location));
  }
  if (finding.count > 0) result["occurrenceCount"] = finding.count;
  result["partialFingerprints"]["mylnaContext/v1"] = fingerprint(finding);
  return result;
}

Json sarif_invocation(const Run& run, bool finished) {
  Json invocation = {{"executionSuccessful", finished}};
  const auto notify = [&](std::string_view text) {
    invocation["toolExecutionNotifications"].push_back(
        {{"level", "warning"}, {"message", sarif_message(text)}});
  };
  if (!finished) notify("The process was killed, or still runs: later errors and leaks are missing.");
  if (run.past_limit) notify(findings::kErrorLimitNotice);
  return invocation;
}

std::string json_document(const Run& run, std::span<const Finding* const> shown, bool finished) {
  findings::Document document{.tool = run.tool.name,
                              .pid = static_cast<std::uint64_t>(getpid()),
                              .command = run.options.command,
                              .death = run.death,
                              .counts = run.counts,
                              .totals = run.totals,
                              .reached_error_limit = run.past_limit,
                              .breaks_off = !finished};
  for (const Finding* finding : shown) {
    document.findings.push_back(as_shown(*finding, deep_frames, run.options));
    document.findings.back().suppression = short_suppression(*finding).text();
  }
  if (document.death) document.death->stack = deep_frames(document.death->stack, run.options);
  for (const Suppression& entry : run.suppressions) {
    if (entry.uses != 0)
      document.used_suppressions.push_back({entry.name, entry.file, entry.line, entry.uses});
  }
  return write_json(std::move(document));
}

std::string sarif_document(const Run& run, std::span<const Finding* const> shown, bool finished) {
  Json results = Json::array();
  Json rules = Json::array();
  std::set<findings::Kind> kinds;
  const auto add = [&](const Finding& finding) {
    results.push_back(sarif_result(finding, run.options));
    if (!finished || !kinds.insert(finding.kind).second) return;
    rules.push_back(
        {{"id", finding.kind_name()}, {"shortDescription", sarif_message(row_of(finding.kind).title)}});
  };
  for (const Finding* finding : shown) add(*finding);
  if (run.death && finished) add(run.death->as_finding());
  Json sarif_run;
  sarif_run["tool"]["driver"] = {{"name", "mylna"}, {"version", MYLNA_VERSION}, {"rules", std::move(rules)}};
  sarif_run["originalUriBaseIds"]["SRCROOT"]["uri"] = "file://" + uri_path(source_root(run.options));
  sarif_run["results"] = std::move(results);
  sarif_run["invocations"].push_back(sarif_invocation(run, finished));
  Json document = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
  document["runs"].push_back(std::move(sarif_run));
  return dump(document);
}

}  // namespace

const JsonFormat kJsonFormat{"the JSON", json_document, "\n \"errors\": [", "\n ]"};
const JsonFormat kSarifFormat{"the SARIF", sarif_document, "\n   \"results\": [", "\n   ]"};

}  // namespace mylna::report
