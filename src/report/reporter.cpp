#include "report/reporter.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "findings/suppression_matcher.h"
#include "report/error_switch.h"
#include "report/presenter.h"
#include "report/run_status.h"

namespace mylna::report {
namespace {

constexpr std::uint64_t kMostContexts = 1000;
constexpr std::uint64_t kMostErrors = 10'000'000;
// Enough to get from an allocator through unoptimised templates to the user's code.
constexpr unsigned kDeepStack = 64;

}  // namespace

struct Reporter::State {
  using Lock = std::lock_guard<std::mutex>;

  State(const options::Options& given, ToolInfo tool, Log& given_log, debuginfo::Symbolizer& given_symbolizer)
      : options(given),
        log(given_log),
        symbolizer(given_symbolizer),
        run{given, std::move(tool)},
        presenter(run, log) {
    std::ranges::move(load_suppressions(options), std::back_inserter(run.suppressions));
  }

  Frames frames_of(const Stack& stack) const { return resolve(stack, symbolizer, options); }

  // Reads no debug information unless some entry is about this kind of report.
  Suppression* find_suppression(const Report& report) {
    Frames frames;
    std::optional<findings::StackMatcher> matcher;
    const Suppression subject = Suppression::about(report.kind, report.facts);
    for (Suppression& entry : run.suppressions) {
      const bool concerned = concerns(entry, subject);
      if (!concerned && !concerns_any_size(entry, subject)) continue;
      if (!matcher) {
        frames = frames_of(report.stack);
        if (frames.empty()) frames.emplace_back();
        matcher.emplace(frames);
      }
      if ((concerned || frames.front().intercept) && matcher->matches(entry)) return &entry;
    }
    return nullptr;
  }

  Finding describe(const Report& report) {
    Finding finding{{report.kind,
                     report.facts,
                     report.thread,
                     report.locks,
                     frames_of(report.stack),
                     {},
                     report.leak,
                     report.descriptor,
                     report.wording},
                    next_id++};
    for (const Note& note : report.notes)
      finding.notes.push_back({note.text, frames_of(note.stack), note.role, note.thread, note.locks});
    return finding;
  }

  void count(Finding& finding) {
    const bool suppressed = finding.suppressed_by != nullptr;
    if (finding.count++ == 0) ++(suppressed ? run.counts.suppressed_contexts : run.counts.contexts);
    ++(suppressed ? run.counts.suppressed : run.counts.errors);
    if (!suppressed && run.counts.errors == 1) note_in_run(RunEvent::kError);
    if (suppressed) ++finding.suppressed_by->uses;
  }

  bool count_repeat(const ContextKey& key) {
    const auto known = contexts.find(key);
    if (known != contexts.end()) count(*known->second);
    return known != contexts.end() || run.past_limit;
  }

  bool reaches_limit() {
    const bool too_various = contexts_shown >= kMostContexts;
    if (!options.error_limit || (!too_various && run.counts.errors < kMostErrors)) return false;
    log.print(fmt::format(
        "\nMore than {} errors detected.  I'm not reporting any more.\n"
        "The final counts leave out new ones. Rerun with --error-limit=no to see them all.\n",
        too_various ? fmt::format("{} different", kMostContexts) : fmt::format("{} total", kMostErrors)));
    run.past_limit = true;
    presenter.documents().reached_error_limit();
    return true;
  }

  Finding& add_error(const Report& report) {
    Suppression* const entry = find_suppression(report);
    const bool may_be_listed = entry == nullptr || options.show_error_list == options::ErrorList::kAll;
    Finding& finding = run.findings.emplace_back(may_be_listed ? describe(report) : Finding{});
    finding.suppressed_by = entry;
    count(finding);
    return finding;
  }

  Verdict show(const Finding& finding) {
    if (finding.suppressed_by != nullptr) return Verdict::kGoOn;
    presenter.documents().save_findings();
    presenter.show(finding);
    presenter.write_suppression(finding);
    last_shown = finding;
    ++shown;
    if (options.exit_on_first_error && finding.count > 0) {
      if (!options.xml) log.print("\nExit program on first error (--exit-on-first-error=yes)");
      presenter.documents().finish();
      presenter.restore_deleted_files();
      finished = true;
      return Verdict::kExit;
    }
    return options.vgdb != options::Vgdb::kNo && shown >= options.vgdb_error ? Verdict::kDebug
                                                                             : Verdict::kGoOn;
  }

  const options::Options& options;
  Log& log;
  debuginfo::Symbolizer& symbolizer;
  std::mutex mutex;
  Run run;
  Presenter presenter;
  std::unordered_map<ContextKey, Finding*, ContextKey::Hash> contexts;
  std::optional<Finding> last_shown;
  std::uint64_t next_id = 0;
  std::uint64_t shown = 0;           // leaks and descriptors included
  std::uint64_t contexts_shown = 0;  // not included
  bool finished = false;
};

Reporter::Reporter(const options::Options& options, ToolInfo tool, Log& log,
                   debuginfo::Symbolizer& symbolizer)
    : state_(std::make_unique<State>(options, std::move(tool), log, symbolizer)) {}

Reporter::~Reporter() = default;

unsigned Reporter::frames_to_record() const {
  const options::Options& options = state_->options;
  const std::deque<Suppression>& entries = state_->run.suppressions;
  // A short entry skips any number of library frames on its way to the user's.
  const bool entries_reach_deep = std::any_of(entries.begin(), entries.end(), [](const Suppression& entry) {
    return !entry.is_default &&
           std::count(entry.frames.begin(), entry.frames.end(), findings::FramePattern{}) != 0;
  });
  const bool deep = (state_->log.is_pretty() && !options.xml) || !options.json_file.empty() ||
                    !options.sarif_file.empty() || !options.write_suppressions.empty() ||
                    entries_reach_deep || options.merge_recursive_frames != 0;
  return deep ? std::max(options.num_callers, kDeepStack) : options.num_callers;
}

void Reporter::add_suppressions(const std::string& path) {
  std::vector<Suppression> entries = findings::read_suppressions(path, state_->options.tool);
  const State::Lock lock(state_->mutex);
  std::ranges::move(entries, std::back_inserter(state_->run.suppressions));
}

void Reporter::start() {
  const State::Lock lock(state_->mutex);
  state_->presenter.banner();
  state_->presenter.documents().start();
}

bool Reporter::count_repeat(const ContextKey& key) {
  if (errors_disabled > 0) return true;
  const State::Lock lock(state_->mutex);
  return state_->count_repeat(key);
}

Verdict Reporter::error(const ContextKey& key, const Report& report) {
  if (errors_disabled > 0) return Verdict::kGoOn;
  State& state = *state_;
  const State::Lock lock(state.mutex);
  if (state.finished || state.count_repeat(key) || state.reaches_limit()) return Verdict::kGoOn;
  Finding& finding = state.add_error(report);
  state.contexts.emplace(key, &finding);
  if (finding.suppressed_by == nullptr) ++state.contexts_shown;
  return state.show(finding);
}

Verdict Reporter::unique_error(const Report& report) {
  const State::Lock lock(state_->mutex);
  return state_->finished ? Verdict::kGoOn : state_->show(state_->add_error(report));
}

void Reporter::begin_leak_search() {
  const State::Lock lock(state_->mutex);
  for (Suppression& entry : state_->run.suppressions) entry.leaked_bytes = entry.leaked_blocks = 0;
}

bool Reporter::suppress_leak(const Report& report, bool is_error) {
  const State::Lock lock(state_->mutex);
  Suppression* const entry = state_->find_suppression(report);
  if (entry == nullptr) return false;
  ++entry->uses;
  entry->leaked_bytes += report.leak->direct_bytes;
  entry->leaked_blocks += report.leak->blocks;
  if (is_error) {
    ++state_->run.counts.suppressed;
    ++state_->run.counts.suppressed_contexts;
  }
  return true;
}

Verdict Reporter::leak(const Report& report, bool is_shown, bool is_error) {
  State& state = *state_;
  const State::Lock lock(state.mutex);
  if (state.finished || (!is_shown && !is_error)) return Verdict::kGoOn;
  const bool is_described = is_shown || !state.options.write_suppressions.empty();
  Finding finding = is_described ? state.describe(report) : Finding{};
  if (is_error) state.count(finding);
  if (!is_shown) {
    state.presenter.write_suppression(finding);
    return Verdict::kGoOn;
  }
  // There may be very many, and only the files that are written at the end need them again.
  if (!state.options.json_file.empty() || !state.options.sarif_file.empty())
    state.run.findings.push_back(finding);
  return state.show(finding);
}

void Reporter::set_total(std::string_view name, std::uint64_t value) {
  const State::Lock lock(state_->mutex);
  state_->run.totals[std::string(name)] = value;
}

void Reporter::xml_summary(std::string_view elements) {
  const State::Lock lock(state_->mutex);
  if (state_->options.verbosity > 0) state_->presenter.documents().write_xml(elements);
}

void Reporter::client_message(const Thread& thread, std::string_view text, const Stack& stack) {
  const State::Lock lock(state_->mutex);
  state_->presenter.client_message(thread, text, state_->frames_of(stack));
}

void Reporter::fatal_signal(const FatalSignal& signal) {
  const State::Lock lock(state_->mutex);
  state_->presenter.death(state_->run.death.emplace(death_by(signal, state_->frames_of(signal.stack))),
                          signal.remark);
}

std::string Reporter::format_stack(const Stack& stack) {
  std::string lines = state_->presenter.text().classic_stack(state_->frames_of(stack));
  if (!lines.empty()) lines.pop_back();
  return lines;
}

std::string Reporter::last_error() {
  const State::Lock lock(state_->mutex);
  return state_->last_shown ? state_->presenter.text().finding(*state_->last_shown) : "";
}

void Reporter::program_ended() {
  const State::Lock lock(state_->mutex);
  if (state_->finished) return;
  state_->presenter.end_client_line();
  state_->log.info("");
  state_->presenter.documents().program_ended();
}

void Reporter::finish() {
  const State::Lock lock(state_->mutex);
  if (std::exchange(state_->finished, true)) return;
  state_->presenter.summary();
  state_->presenter.documents().finish();
  state_->presenter.restore_deleted_files();
}

const ToolInfo& Reporter::tool() const { return state_->run.tool; }

ErrorCounts Reporter::counts() const {
  const State::Lock lock(state_->mutex);
  return state_->run.counts;
}

int Reporter::exit_status(int guest_status) const {
  const int on_errors = state_->options.error_exitcode;
  return on_errors != 0 && counts().errors > 0 ? on_errors & 0xFF : guest_status;
}

void Reporter::before_fork() { state_->mutex.lock(); }

void Reporter::after_fork(bool in_child) {
  State& state = *state_;
  const State::Lock lock(state.mutex, std::adopt_lock);
  if (!in_child) return;
  state.symbolizer.after_fork();
  for (Finding& finding : state.run.findings) finding.inherited = true;
  state.presenter.documents().after_fork();
  if (state.log.after_fork()) state.presenter.banner();
}

void Reporter::before_exec(bool traced) {
  const State::Lock lock(state_->mutex);
  if (!state_->finished) state_->presenter.documents().before_exec(traced);
  state_->presenter.restore_deleted_files();
}

unsigned Reporter::reports_left_by_process() const {
  const State::Lock lock(state_->mutex);
  return state_->presenter.documents().reports_left_by_process();
}

void Reporter::exec_failed() {
  const State::Lock lock(state_->mutex);
  state_->presenter.documents().exec_failed();
}

}  // namespace mylna::report
