#include "report/xml_format.h"

#include <fmt/core.h>
#include <unistd.h>

#include <climits>

#include "findings/suppression_generator.h"
#include "findings/xml.h"

namespace mylna::report::xml {
namespace {

using findings::xml::element;
using findings::xml::optional_element;

std::string own_path() {
  char path[PATH_MAX];
  const ssize_t length = readlink("/proc/thread-self/exe", path, sizeof path);
  return length > 0 ? std::string(path, length) : "mylna";
}

}  // namespace

std::string head(const Run& run) {
  const options::Options& options = run.options;
  std::string text = "<?xml version=\"1.0\"?>\n\n<valgrindoutput>\n\n" +
                     element(0, "protocolversion", std::to_string(options.xml_protocol)) +
                     element(0, "protocoltool", run.tool.name) + "\n<preamble>\n";
  for (const std::string& line : run.banner()) text += element(2, "line", line);
  text += fmt::format("</preamble>\n\n<pid>{}</pid>\n<ppid>{}</ppid>\n", getpid(), getppid());
  text += element(0, "tool", run.tool.name) + optional_element(0, "usercomment", options.xml_user_comment);
  text += "\n<args>\n  <vargv>\n" + element(4, "exe", own_path());
  for (const std::string& argument : options.arguments) text += element(4, "arg", argument);
  text += "  </vargv>\n  <argv>\n";
  for (std::size_t i = 0; i < options.command.size(); ++i)
    text += element(4, i == 0 ? "exe" : "arg", options.command[i]);
  return text + "  </argv>\n</args>\n\n";
}

std::string status(std::string_view state, std::string_view time) {
  return fmt::format("<status>\n  <state>{}</state>\n  <time>{} </time>\n</status>\n\n", state, time);
}

std::string error(const Finding& finding, const options::Options& options, std::set<unsigned>& announced) {
  std::optional<Suppression> entry;
  if (options.gen_suppressions != options::GenSuppressions::kNo)
    entry = exact_suppression(finding, classic_part(finding.stack, options));
  const Finding shown = as_shown(finding, classic_frames, options);
  return findings::xml::announce_threads(shown, announced) +
         findings::xml::error(shown, entry ? &*entry : nullptr);
}

std::string client_message(const Thread& thread, std::string_view text, std::span<const Frame> frames,
                           const options::Options& options) {
  return findings::xml::client_message(thread, text, classic_frames(frames, options));
}

std::string fatal_signal(Death death, const options::Options& options) {
  death.stack = classic_frames(death.stack, options);
  return findings::xml::fatal_signal(death);
}

std::string tail(const Run& run) {
  std::string text = "<errorcounts>\n";
  for (const Finding* finding : run.own_findings()) {
    if (finding->leak) continue;
    text += fmt::format("  <pair>\n    <count>{}</count>\n    <unique>{:#x}</unique>\n  </pair>\n",
                        finding->count, finding->id);
  }
  text += "</errorcounts>\n\n<suppcounts>\n";
  for (const Suppression& entry : run.suppressions) {
    if (entry.uses == 0) continue;
    text += fmt::format("  <pair>\n    <count>{}</count>\n{}  </pair>\n", entry.uses,
                        element(4, "name", entry.name));
  }
  text += "</suppcounts>\n\n";
  if (run.tool.reports_errors && run.options.verbosity > 0) {
    const ErrorCounts& counts = run.counts;
    text += "<error_summary>\n" + element(2, "errors", std::to_string(counts.errors)) +
            element(2, "error_contexts", std::to_string(counts.contexts)) +
            element(2, "suppressed", std::to_string(counts.suppressed)) +
            element(2, "suppressed_contexts", std::to_string(counts.suppressed_contexts)) +
            "</error_summary>\n\n";
  }
  return text + "</valgrindoutput>\n\n";
}

}  // namespace mylna::report::xml
