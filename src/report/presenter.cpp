#include "report/presenter.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "findings/suppression_generator.h"
#include "report/xml_format.h"

namespace mylna::report {

Presenter::Presenter(const Run& run, Log& log)
    : run_(run), options_(run.options), log_(log), text_(options_, log), documents_(run, log) {
  if (!options_.write_suppressions.empty())
    written_.emplace(options_.write_suppressions.expand(getpid()), options_.tool);
  if (options_.gen_suppressions == options::GenSuppressions::kAsk) answers_.duplicate(options_.input_fd);
}

void Presenter::banner() {
  std::string lines;
  for (const std::string& line : run_.banner()) lines += line + '\n';
  if (options_.log.kind != options::Destination::Kind::kFd || options_.log.fd != STDERR_FILENO) {
    lines += fmt::format("Parent PID: {}\n", getppid());
  }
  log_.info(lines);
  if (options_.verbosity <= 1) return;
  lines = "Options:\n";
  for (const std::string& argument : options_.arguments) lines += fmt::format("   {}\n", argument);
  for (const std::string& file : options_.suppression_files) {
    lines += fmt::format("Reading suppressions file: {}\n", file);
  }
  log_.verbose(lines);
}

void Presenter::end_client_line() {
  if (in_client_line_) log_.write("\n");
  in_client_line_ = false;
}

void Presenter::print_lines(std::string_view lines) {
  end_client_line();
  if (!lines.empty()) log_.print(lines.substr(0, lines.size() - 1));
}

bool Presenter::wants_suppression() {
  if (!answers_) return options_.gen_suppressions == options::GenSuppressions::kAll;
  std::string question = log_.prefixed("\n---- Print suppression ? --- [Return/N/n/Y/y/C/c] ---- ");
  question.pop_back();
  log_.write(question);
  // Byte by byte, since what follows the line is the program's input.
  std::string answer;
  char c = 0;
  while (read(answers_.get(), &c, 1) == 1 && c != '\n') answer += c;
  const bool input_ended = c != '\n';
  if (input_ended || answer.starts_with('c') || answer.starts_with('C')) answers_.reset();
  if (!answers_ || isatty(answers_.get()) == 0) log_.write("\n");
  return answer.starts_with('y') || answer.starts_with('Y');
}

void Presenter::print_finding(const Finding& finding) {
  print_lines(text_.entry(finding));
  if (wants_suppression())
    log_.write(exact_suppression(finding, classic_part(finding.stack, options_)).text());
}

void Presenter::show(const Finding& finding) {
  if (!options_.xml || !documents_.add_xml(xml::error(finding, options_, documents_.announced_threads())))
    print_finding(finding);
}

void Presenter::write_suppression(const Finding& finding) {
  if (!written_ || written_->add(short_suppression(finding))) return;
  log_.print(fmt::format("cannot write the suppressions: {}", std::strerror(errno)));
  written_.reset();
}

// A line may be printed in several calls.
void Presenter::client_message(const Thread& thread, std::string_view text, std::span<const Frame> frames) {
  if (options_.xml && documents_.add_xml(xml::client_message(thread, text, frames, options_))) return;
  std::string prefix = log_.prefixed("", '*');
  prefix.pop_back();
  std::string bytes;
  for (const char c : text) {
    if (!in_client_line_) bytes += prefix;
    bytes += c;
    in_client_line_ = c != '\n';
  }
  log_.write(bytes);
  if (!frames.empty()) print_lines(text_.stack(frames));
}

void Presenter::death(const Death& death, const std::string& remark) {
  if (options_.xml && documents_.add_xml(xml::fatal_signal(death, options_))) return;
  if (options_.verbosity > 0 || !death.event.empty()) print_lines(text_.death(death, remark));
}

void Presenter::list_errors() {
  std::vector<const Finding*> listed;
  for (auto finding = run_.findings.rbegin(); finding != run_.findings.rend(); ++finding) {
    const bool wanted =
        finding->suppressed_by == nullptr || options_.show_error_list == options::ErrorList::kAll;
    if (wanted && !finding->leak) listed.push_back(&*finding);
  }
  // The most frequent come last, where the eye falls.
  std::stable_sort(listed.begin(), listed.end(), [](auto* a, auto* b) { return a->count < b->count; });
  const std::uint64_t contexts =
      run_.counts.contexts +
      (options_.show_error_list == options::ErrorList::kAll ? run_.counts.suppressed_contexts : 0);
  unsigned number = 0;
  for (const Finding* finding : listed) {
    const Suppression* const entry = finding->suppressed_by;
    print_lines(fmt::format("\n{} errors{} in context {} of {}:\n{}", finding->count,
                            entry != nullptr ? fmt::format(" (suppressed by {})", entry->name) : "", ++number,
                            contexts, text_.entry(*finding)));
  }
}

void Presenter::list_suppressions() {
  std::string lines;
  for (const Suppression& entry : run_.suppressions) {
    if (entry.uses == 0) continue;
    lines += fmt::format("\nused_suppression: {:6} {} {}:{}", entry.uses, entry.name, entry.file, entry.line);
    if (!entry.is_leak()) continue;
    lines += fmt::format(" suppressed: {} bytes in {} blocks", with_commas(entry.leaked_bytes),
                         with_commas(entry.leaked_blocks));
  }
  if (!lines.empty()) log_.write(log_.prefixed(lines, '-') + log_.prefixed(""));
}

void Presenter::restore_deleted_files() {
  try {
    documents_.restore_if_deleted();
    if (written_) written_->restore_if_deleted();
    log_.restore_if_deleted();
  } catch (const Error& error) {
    dprintf(STDERR_FILENO, "mylna: %s\n", error.what());
  }
}

void Presenter::summary() {
  end_client_line();
  for (const Suppression& entry : run_.suppressions) {
    if (!options_.show_unused_suppressions || entry.uses != 0 || entry.is_default) continue;
    log_.print(fmt::format("unused_suppression: {} {}:{}", entry.name, entry.file, entry.line));
  }
  const ErrorCounts& counts = run_.counts;
  if (!run_.tool.reports_errors && counts.errors + counts.suppressed == 0) return;
  const std::string line =
      fmt::format("ERROR SUMMARY: {} errors from {} contexts (suppressed: {} from {})", counts.errors,
                  counts.contexts, counts.suppressed, counts.suppressed_contexts);
  if (options_.show_error_list == options::ErrorList::kNo || options_.xml) {
    log_.info("For lists of detected and suppressed errors, rerun with: -s\n" + line);
    return;
  }
  const bool has_errors =
      counts.errors > 0 || (options_.show_error_list == options::ErrorList::kAll && counts.suppressed > 0);
  if (has_errors) log_.print(line);
  list_errors();
  list_suppressions();
  log_.print(line);
}

}  // namespace mylna::report
