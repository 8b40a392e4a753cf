#pragma once

#include <optional>
#include <string_view>

#include "options/options.h"
#include "report/log.h"

// What any process of a run has met with, so that the exit status of the first one can tell of it.
namespace mylna::report {

enum class RunEvent : unsigned { kError = 1, kOutputLost = 2, kUnfollowedChild = 4, kUncheckedHeap = 8 };

void note_in_run(RunEvent event);

// Call it before another process, or another program in this one, joins the run. Returns the descriptor
// that a traced exec passes on, or -1.
int share_run_status();
void inherit_run_status(int descriptor);

// Why the run must not end with status 0. Nothing in any process but the first.
std::optional<std::string_view> reason_to_fail(const options::Options& options);
int failure_status(const options::Options& options);

// `status`, unless that is 0 and the run has failed. The log then says why.
int final_status(const options::Options& options, const Log& log, int status);

}  // namespace mylna::report
