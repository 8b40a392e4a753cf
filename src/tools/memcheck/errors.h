#pragma once

#include <string_view>

#include "report/context_key.h"
#include "report/report.h"
#include "tool/tool.h"
#include "toolkit/heap/allocator_functions.h"
#include "tools/memcheck/shadow/register_shadow.h"

// One struct for each kind of error. `report_error` words it once, and only if its context is new.
namespace mylna::memcheck {

struct InvalidAccess {
  Address address;
  std::uint64_t size;
  bool is_write;
};
struct InvalidJump {
  Address address;
};
struct UndefinedCondition {
  Origin origin;
};
struct UndefinedValue {
  int size;
  Origin origin;
};
struct BadParameter {
  enum class Fault : std::uint8_t { kUndefinedRegister, kUndefined, kUnaddressable };
  tool::Parameter parameter;
  Fault fault;
  Address address;
  Origin origin;
};
struct InvalidFree {
  Address address;
};
struct MismatchedFree {
  Address address;
};
struct WrongSizeOrAlignment {
  const toolkit::AllocatorFunction& function;
  Address address;
  bool is_size;
  std::uint64_t given, allocated;  // an alignment of 0 is the default one
};
struct BadAlignment {
  std::uint64_t alignment;
  std::string_view rule;
};
struct ZeroSize {
  Address reallocated;  // 0 for an aligned allocation
};
struct FishySize {
  std::string_view function, argument;
  std::int64_t value;
};
struct Overlap {
  std::string_view function;
  Address to, from;
  std::optional<std::uint64_t> size;
};

// The stack starts at the thread's rip. They save the extended state themselves.
void report_error(guest::Thread& thread, const InvalidAccess& error);
void report_error(guest::Thread& thread, const InvalidJump& error);
void report_error(guest::Thread& thread, const UndefinedCondition& error);
void report_error(guest::Thread& thread, const UndefinedValue& error);
void report_error(guest::Thread& thread, const BadParameter& error);
void report_error(guest::Thread& thread, const InvalidFree& error);
void report_error(guest::Thread& thread, const MismatchedFree& error);
void report_error(guest::Thread& thread, const WrongSizeOrAlignment& error);
void report_error(guest::Thread& thread, const BadAlignment& error);
void report_error(guest::Thread& thread, const ZeroSize& error);
void report_error(guest::Thread& thread, const FishySize& error);
void report_error(guest::Thread& thread, const Overlap& error);

// An error that is worded now, and may be reported later. Nothing if the user has asked not to see it.
struct HeldError {
  report::ContextKey key;
  report::Report report;
};
std::optional<HeldError> hold_error(guest::Thread& thread, const InvalidAccess& error);
void report_error(guest::Thread& thread, const HeldError& error);

// What all of those go through. `word` fills in the notes, and the facts that the kind's row names.
void submit_error(guest::Thread& thread, findings::Kind kind, std::uint64_t detail, std::string_view text,
                  const std::function<void(report::Report&)>& word);

}  // namespace mylna::memcheck
