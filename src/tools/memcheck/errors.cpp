#include "tools/memcheck/errors.h"

#include <fmt/core.h>

#include "tools/memcheck/addresses.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/origins.h"

namespace mylna::memcheck {
namespace {

using guest::Thread;
using report::Report;

void add_origin(Report& report, Origin origin) {
  checker().saw_undefined = true;
  if (auto note = origins::describe(origin)) report.notes.push_back(std::move(*note));
}

// The kernel may have filled a buffer of io_uring's since we last looked. The value at hand may be from
// there.
bool is_excused(Thread& thread) {
  thread.save_extended_state();
  return !checker().options.undef_value_errors || checker().process.collect_kernel_writes(thread);
}

void word_address_error(Report& report, Thread& thread, std::string headline, Address address,
                        std::string_view suppression) {
  report.headline = std::move(headline);
  report.notes = describe_address(thread, address);
  report.suppression_kind = fmt::format("Memcheck:{}", suppression);
}

}  // namespace

void submit_error(Thread& thread, std::string_view kind, std::uint64_t detail, std::string_view text,
                  const std::function<void(Report&)>& word) {
  thread.save_extended_state();
  const tool::Process& process = checker().process;
  std::array<Address, report::ContextKey::kDepth> pcs{};
  const report::ContextKey key(kind, detail,
                               std::span(pcs).first(tool::collect_stack(thread, thread.regs.rip, pcs)), text);
  if (process.reporter.count_repeat(key)) return;
  Report report{.kind = std::string(kind),
                .thread = tool::Process::identify(thread),
                .stack = process.stack_of(thread)};
  word(report);
  process.obey(process.reporter.error(key, report), thread);
}

void report_error(Thread& thread, const InvalidAccess& error) {
  const Checker& shared = checker();
  if (shared.ignored.contains(Range::sized(error.address, 1)) ||
      shared.options.ignore_below_sp.contains(thread.sp() - error.address))
    return;
  submit_error(thread, error.is_write ? "InvalidWrite" : "InvalidRead", error.size, {}, [&](Report& report) {
    word_address_error(report, thread,
                       fmt::format("Invalid {} of size {}", error.is_write ? "write" : "read", error.size),
                       error.address, fmt::format("Addr{}", error.size));
  });
}

void report_error(Thread& thread, const InvalidJump& error) {
  submit_error(thread, "InvalidJump", 0, {}, [&](Report& report) {
    word_address_error(report, thread, "Jump to the invalid address stated on the next line", error.address,
                       "Jump");
  });
}

void report_error(Thread& thread, const UndefinedCondition& error) {
  if (is_excused(thread)) return;
  submit_error(thread, "UninitCondition", 0, {}, [&](Report& report) {
    report.headline = "Conditional jump or move depends on uninitialised value(s)";
    report.suppression_kind = "Memcheck:Cond";
    add_origin(report, error.origin);
  });
}

void report_error(Thread& thread, const UndefinedValue& error) {
  if (is_excused(thread)) return;
  submit_error(thread, "UninitValue", error.size, {}, [&](Report& report) {
    report.headline = fmt::format("Use of uninitialised value of size {}", error.size);
    report.suppression_kind = fmt::format("Memcheck:Value{}", error.size);
    add_origin(report, error.origin);
  });
}

void report_error(Thread& thread, const BadParameter& error) {
  using enum BadParameter::Fault;
  if (error.fault != kUnaddressable && !checker().options.undef_value_errors) return;
  const std::string name = fmt::format("{}({})", error.parameter.call, error.parameter.name);
  submit_error(thread, "SyscallParam", static_cast<int>(error.fault), name, [&](Report& report) {
    report.headline = fmt::format("Syscall param {} {} {} byte(s)", name,
                                  error.fault == kUndefinedRegister ? "contains" : "points to",
                                  error.fault == kUnaddressable ? "unaddressable" : "uninitialised");
    report.suppression_kind = "Memcheck:Param";
    report.suppression_extra = name;
    if (error.fault != kUndefinedRegister) report.notes = describe_address(thread, error.address);
    if (error.fault != kUnaddressable) add_origin(report, error.origin);
  });
}

void report_error(Thread& thread, const InvalidFree& error) {
  submit_error(thread, "InvalidFree", 0, {}, [&](Report& report) {
    word_address_error(report, thread, "Invalid free() / delete / delete[] / realloc()", error.address,
                       "Free");
  });
}

void report_error(Thread& thread, const MismatchedFree& error) {
  if (!checker().options.show_mismatched_frees) return;
  submit_error(thread, "MismatchedFree", 0, {}, [&](Report& report) {
    word_address_error(report, thread, "Mismatched free() / delete / delete []", error.address, "Free");
  });
}

void report_error(Thread& thread, const WrongSizeOrAlignment& error) {
  const tool::Family family = error.function.family;
  const char* pair = family == tool::Family::kNew        ? "new/delete"
                     : family == tool::Family::kNewArray ? "new[]/delete[]"
                                                         : "aligned_alloc/free_aligned_sized";
  const auto alignment = [](std::uint64_t value) {
    return value == 0 ? std::string("default-aligned") : std::to_string(value);
  };
  submit_error(thread,
               error.is_size ? "MismatchedAllocateDeallocateSize" : "MismatchedAllocateDeallocateAlignment",
               0, {}, [&](Report& report) {
                 word_address_error(
                     report, thread,
                     error.is_size ? fmt::format("Mismatched {} size value: {}", pair, error.given)
                                   : fmt::format("Mismatched {} alignment alloc value: {} dealloc value: {}",
                                                 pair, alignment(error.allocated), alignment(error.given)),
                     error.address, error.is_size ? "SizeMismatch" : "AlignMismatch");
               });
}

void report_error(Thread& thread, const BadAlignment& error) {
  submit_error(thread, "InvalidAlignment", 0, error.rule, [&](Report& report) {
    report.headline = fmt::format("Invalid alignment value: {} (should be {})", error.alignment, error.rule);
    report.suppression_kind = "Memcheck:BadAlign";
  });
}

void report_error(Thread& thread, const ZeroSize& error) {
  if (error.reallocated != 0 && !checker().options.show_realloc_size_zero) return;
  submit_error(thread, error.reallocated != 0 ? "ReallocSizeZero" : "InvalidSize", 0, {},
               [&](Report& report) {
                 if (error.reallocated != 0)
                   return word_address_error(report, thread, "realloc() with size 0", error.reallocated,
                                             "ReallocZero");
                 report.headline = "Unsafe allocation with size of zero is implementation-defined";
                 report.suppression_kind = "Memcheck:UnsafeZeroSize";
               });
}

void report_error(Thread& thread, const FishySize& error) {
  submit_error(thread, "FishyValue", 0, error.argument, [&](Report& report) {
    report.headline = fmt::format("Argument '{}' of function {} has a fishy (possibly negative) value: {}",
                                  error.argument, error.function, error.value);
    report.suppression_kind = "Memcheck:FishyValue";
    report.suppression_extra = fmt::format("{}({})", error.function, error.argument);
  });
}

void report_error(Thread& thread, const Overlap& error) {
  submit_error(thread, "Overlap", 0, {}, [&](Report& report) {
    report.headline = fmt::format("Source and destination overlap in {}({:#x}, {:#x}{})", error.function,
                                  error.to, error.from, error.size ? fmt::format(", {}", *error.size) : "");
    report.suppression_kind = "Memcheck:Overlap";
  });
}

}  // namespace mylna::memcheck
