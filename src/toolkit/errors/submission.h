#pragma once

#include <functional>

#include "report/context_key.h"
#include "report/report.h"
#include "tool/process.h"

// From a tool's error to the log and the reports. The stack starts at the thread's rip. All of it uses
// libraries.
namespace mylna::toolkit {

// What makes two errors with the same innermost frames the same.
struct ErrorIdentity {
  findings::Kind kind;
  std::uint64_t detail = 0;
  std::string_view text;
};

// Counts the error, and has it worded if it is new: `word` fills in the notes, and the facts that the kind's
// row names. Then it applies the suppressions, and does what the options ask for after an error.
void submit_error(const tool::Process& process, guest::Thread& thread, const ErrorIdentity& identity,
                  const std::function<void(report::Report&)>& word);

// Its parts, for an error that is worded now and reported later.
report::ContextKey context_of(const guest::Thread& thread, const ErrorIdentity& identity);
report::Report start_report(const tool::Process& process, const guest::Thread& thread, findings::Kind kind);

}  // namespace mylna::toolkit
