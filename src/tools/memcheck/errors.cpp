#include "tools/memcheck/errors.h"

#include <fmt/core.h>

#include "toolkit/errors/submission.h"
#include "tools/memcheck/addresses.h"
#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/runtimes/handled_faults.h"
#include "tools/memcheck/runtimes/stack_probes.h"
#include "tools/memcheck/shadow/origins.h"

namespace mylna::memcheck {
namespace {

using guest::Thread;
using report::Report;

void add_origin(Report& report, Origin origin) {
  checker().saw_undefined = true;
  origins::describe(origin, report.notes);
}

// The kernel may have filled a buffer of io_uring's since we last looked. The value at hand may be from
// there.
bool is_excused(Thread& thread) {
  thread.save_extended_state();
  return !checker().options.undef_value_errors || checker().process.collect_kernel_writes(thread);
}

// For a kind whose headline never varies.
void submit_address_error(Thread& thread, findings::Kind kind, Address address) {
  submit_error(thread, kind, 0, {},
               [&](Report& report) { report.notes = describe_address(thread, address); });
}

bool is_ignored(Thread& thread, const InvalidAccess& error) {
  const Checker& shared = checker();
  return shared.ignored.contains(Range::sized(error.address, 1)) ||
         shared.options.ignore_below_sp.contains(thread.sp() - error.address) ||
         is_stack_probe(thread, error.address);
}

findings::Kind kind_of(const InvalidAccess& error) {
  return error.is_write ? findings::Kind::kInvalidWrite : findings::Kind::kInvalidRead;
}

void word_access(Report& report, Thread& thread, const InvalidAccess& error) {
  report.facts.size = error.size;
  report.notes = describe_address(thread, error.address);
}

}  // namespace

// Kept out of the flattened hot paths that may report an error.
[[gnu::noinline]] void submit_error(Thread& thread, findings::Kind kind, std::uint64_t detail,
                                    std::string_view text, const std::function<void(Report&)>& word) {
  thread.save_extended_state();
  report_abandoned_fault(thread);
  toolkit::submit_error(checker().process, thread, {kind, detail, text}, word);
}

void report_error(Thread& thread, const HeldError& error) {
  const tool::Process& process = checker().process;
  process.obey(process.reporter.error(error.key, error.report), thread);
}

std::optional<HeldError> hold_error(Thread& thread, const InvalidAccess& error) {
  if (is_ignored(thread, error)) return std::nullopt;
  HeldError held{toolkit::context_of(thread, {kind_of(error), error.size}),
                 toolkit::start_report(checker().process, thread, kind_of(error))};
  word_access(held.report, thread, error);
  return held;
}

[[gnu::noinline]] void report_error(Thread& thread, const InvalidAccess& error) {
  if (is_ignored(thread, error)) return;
  submit_error(thread, kind_of(error), error.size, {},
               [&](Report& report) { word_access(report, thread, error); });
}

void report_error(Thread& thread, const InvalidJump& error) {
  submit_address_error(thread, findings::Kind::kInvalidJump, error.address);
}

void report_error(Thread& thread, const UndefinedCondition& error) {
  if (bounds::is_dangling(error.origin)) return bounds::excuse_dangling(error.origin);
  if (is_excused(thread)) return;
  submit_error(thread, findings::Kind::kUninitCondition, 0, {},
               [&](Report& report) { add_origin(report, error.origin); });
}

void report_error(Thread& thread, const UndefinedValue& error) {
  if (bounds::is_dangling(error.origin)) return bounds::check_dangling_use(thread, error.origin);
  if (is_excused(thread)) return;
  submit_error(thread, findings::Kind::kUninitValue, error.size, {}, [&](Report& report) {
    report.facts.size = error.size;
    add_origin(report, error.origin);
  });
}

void report_error(Thread& thread, const BadParameter& error) {
  using enum BadParameter::Fault;
  if (error.fault != kUnaddressable &&
      (!checker().options.undef_value_errors || bounds::is_dangling(error.origin)))
    return;
  const std::string name = fmt::format("{}({})", error.parameter.call, error.parameter.name);
  submit_error(thread, findings::Kind::kSyscallParam, static_cast<int>(error.fault), name,
               [&](Report& report) {
                 report.facts = {.parameter = name,
                                 .fault = error.fault == kUndefinedRegister ? "contains uninitialised"
                                          : error.fault == kUndefined       ? "points to uninitialised"
                                                                            : "points to unaddressable"};
                 if (error.fault != kUndefinedRegister)
                   report.notes = describe_address(thread, error.address);
                 if (error.fault != kUnaddressable) add_origin(report, error.origin);
               });
}

void report_error(Thread& thread, const InvalidFree& error) {
  submit_address_error(thread, findings::Kind::kInvalidFree, error.address);
}

void report_error(Thread& thread, const MismatchedFree& error) {
  if (!checker().options.show_mismatched_frees) return;
  submit_address_error(thread, findings::Kind::kMismatchedFree, error.address);
}

void report_error(Thread& thread, const WrongSizeOrAlignment& error) {
  const toolkit::Family family = error.function.family;
  const char* pair = family == toolkit::Family::kNew        ? "new/delete"
                     : family == toolkit::Family::kNewArray ? "new[]/delete[]"
                                                            : "aligned_alloc/free_aligned_sized";
  const auto alignment = [](std::uint64_t value) {
    return value == 0 ? std::string("default-aligned") : std::to_string(value);
  };
  submit_error(thread, error.is_size ? findings::Kind::kMismatchedSize : findings::Kind::kMismatchedAlignment,
               0, {}, [&](Report& report) {
                 report.facts = {.function = pair,
                                 .detail = error.is_size ? std::to_string(error.given)
                                                         : fmt::format("alloc value: {} dealloc value: {}",
                                                                       alignment(error.allocated),
                                                                       alignment(error.given))};
                 report.notes = describe_address(thread, error.address);
               });
}

void report_error(Thread& thread, const BadAlignment& error) {
  submit_error(thread, findings::Kind::kInvalidAlignment, 0, error.rule, [&](Report& report) {
    report.facts = {.fault = std::string(error.rule), .detail = std::to_string(error.alignment)};
  });
}

void report_error(Thread& thread, const ZeroSize& error) {
  if (error.reallocated == 0) {
    submit_error(thread, findings::Kind::kInvalidSize, 0, {}, [](Report&) {});
  } else if (checker().options.show_realloc_size_zero) {
    submit_address_error(thread, findings::Kind::kReallocSizeZero, error.reallocated);
  }
}

void report_error(Thread& thread, const FishySize& error) {
  submit_error(thread, findings::Kind::kFishyValue, 0, error.argument, [&](Report& report) {
    report.facts = {.function = std::string(error.function),
                    .parameter = std::string(error.argument),
                    .detail = std::to_string(error.value)};
  });
}

void report_error(Thread& thread, const Overlap& error) {
  submit_error(thread, findings::Kind::kOverlap, 0, {}, [&](Report& report) {
    report.facts = {.function = std::string(error.function),
                    .detail = fmt::format("{:#x}, {:#x}{}", error.to, error.from,
                                          error.size ? fmt::format(", {}", *error.size) : "")};
  });
}

}  // namespace mylna::memcheck
