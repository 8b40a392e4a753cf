#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "debuginfo/symbolizer.h"
#include "findings/document.h"
#include "options/options.h"
#include "report/context_key.h"
#include "report/log.h"
#include "report/report.h"

namespace mylna::report {

struct ToolInfo {
  std::string name;             // "memcheck"
  std::string title;            // "Memcheck, a memory error detector"
  bool reports_errors = false;  // whether there is an ERROR SUMMARY
};

// What the caller must do after an error.
enum class Verdict {
  kGoOn,
  kDebug,  // --vgdb-error is reached: hand the thread to the debugger
  kExit,   // --exit-on-first-error: the outputs are complete, so exit with exit_status()
};

using findings::ErrorCounts;

// Everything between "a tool has found something" and the bytes written. Any thread may call it.
// A run is: start(), errors, perhaps fatal_signal(), program_ended(), leaks and summaries, finish().
// Summaries and warnings are plain text for the Log.
class Reporter {
 public:
  // Reads the suppressions and opens the outputs; throws Error. The references must outlive it.
  Reporter(const options::Options& options, ToolInfo tool, Log& log, debuginfo::Symbolizer& symbolizer);
  ~Reporter();

  // How many real frames the engine should put into a stack: --num-callers, or more for
  // the outputs that must reach the user's own code.
  unsigned frames_to_record() const;

  void start();
  // For errors from now on. Throws Error.
  void add_suppressions(const std::string& path);

  // If the error is known already, or too many have been shown, counts it and returns true.
  // Otherwise build the Report and pass it to error() with the same key.
  bool count_repeat(const ContextKey& key);
  Verdict error(const ContextKey& key, const Report& report);
  Verdict error(const Report& report) { return error(ContextKey(report), report); }

  // Loss records are numbered and totalled by the tool. It asks suppress_leak() once for each record of
  // a search, and passes those that are not suppressed to leak(). Both need `report.leak`.
  void begin_leak_search();
  bool suppress_leak(const Report& report, bool is_error);
  Verdict leak(const Report& report, bool is_shown, bool is_error);

  // An error that is never merged with another, such as a descriptor left open.
  Verdict unique_error(const Report& report);

  // A figure for the "totals" of the JSON file, such as "definitely_lost_bytes".
  void set_total(std::string_view name, std::uint64_t value);

  // Top-level elements for the XML, which tell what a summary in the log would. As there, -q leaves them out.
  void xml_summary(std::string_view elements);

  // VALGRIND_PRINTF, with a stack for its _BACKTRACE form.
  void client_message(const Thread& thread, std::string_view text, const Stack& stack = {});
  void fatal_signal(const FatalSignal& signal);

  // The lines "   at 0x...: f (file:1)" and "   by ...", for warnings and monitor commands.
  std::string format_stack(const Stack& stack);
  std::string last_error();  // as text; empty if there was none

  void program_ended();
  // Writes the ERROR SUMMARY and completes the files. Only the first call acts.
  void finish();

  const ToolInfo& tool() const;
  ErrorCounts counts() const;
  int exit_status(int guest_status) const;

  // before_fork() holds the lock until after_fork(), which both processes call. The child's call
  // also does the after_fork() of the log and of the symbolizer.
  void before_fork();
  void after_fork(bool in_child);

  // Completes the XML, JSON and SARIF in case the exec succeeds; `traced` is whether mylna follows it.
  // Not for a vfork child, which shares the parent's Reporter.
  void before_exec(bool traced);
  void exec_failed();
  // How many programs of this process, this one included, have left documents with findings.
  unsigned reports_left_by_process() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mylna::report
