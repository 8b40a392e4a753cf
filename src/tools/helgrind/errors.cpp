#include "tools/helgrind/errors.h"

#include <fmt/core.h>

#include <cstring>

#include "base/text.h"
#include "toolkit/errors/addresses.h"
#include "tools/helgrind/detector.h"

namespace mylna::helgrind {
namespace {

using findings::Kind;
using findings::Role;
using report::Note;
using report::Report;

std::uint64_t combine(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 31;
}

std::string_view name_of(AccessKind kind) { return kind == kWrite ? "write" : "read"; }

// Those that the functions of threads return. glibc 2.31 has no list of names.
std::string_view name_of_error(int error) {
  switch (error) {
    case EPERM: return "EPERM";
    case ESRCH: return "ESRCH";
    case EINTR: return "EINTR";
    case EAGAIN: return "EAGAIN";
    case ENOMEM: return "ENOMEM";
    case EBUSY: return "EBUSY";
    case EINVAL: return "EINVAL";
    case EDEADLK: return "EDEADLK";
    case ENOSYS: return "ENOSYS";
    case EOVERFLOW: return "EOVERFLOW";
    case ENOTSUP: return "ENOTSUP";
    case ETIMEDOUT: return "ETIMEDOUT";
    case EOWNERDEAD: return "EOWNERDEAD";
    case ENOTRECOVERABLE: return "ENOTRECOVERABLE";
    default: return "unknown";
  }
}

}  // namespace

report::Stack Errors::stack_at(CallPlace place) const {
  report::Stack stack = detector_.allocator.stack_of(place.callers);
  stack.insert(stack.begin(), detector_.process.stack_entry(place.function));
  return stack;
}

report::Thread Errors::identify(toolkit::ThreadId id) const {
  return {id, detector_.threads.record(id).name};
}

Report Errors::start_report(const ThreadState& thread, Kind kind, Address pc) const {
  Report report;
  report.kind = kind;
  report.thread = identify(thread.id);
  if (report.thread.name.empty()) report.thread.name = thread.thread->name;
  report.stack = detector_.process.stack_from(*thread.thread, pc);
  return report;
}

void Errors::describe_thread(Report& report, toolkit::ThreadId id) const {
  const auto is_told = [id](const Note& note) {
    return note.role == Role::kThreadStart && note.thread->id == id;
  };
  if (std::ranges::any_of(report.notes, is_told)) return;
  const toolkit::ThreadRecord record = detector_.threads.record(id);
  report.notes.push_back({record.parent == 0
                              ? fmt::format("Thread #{} is the program's root thread", id)
                              : fmt::format("Thread #{} was created by thread #{}", id, record.parent),
                          detector_.allocator.stack_of(record.created_at), Role::kThreadStart, identify(id)});
}

std::optional<toolkit::ThreadId> Errors::owner_of_stack(Address address) const {
  std::optional<toolkit::ThreadId> owner;
  detector_.process.world.for_each_thread([&](guest::Thread& each) {
    const ThreadState* const state = state_of(each);
    if (state != nullptr && each.calls.home().contains(address)) owner = state->id;
  });
  return owner;
}

void Errors::describe_memory(Report& report, const ThreadState& thread, Address address) const {
  const tool::Process& process = detector_.process;
  std::vector<Note> notes = toolkit::describe_address(detector_.allocator, *thread.thread, address);
  if (const auto owner = owner_of_stack(address))
    notes.front().text = fmt::format("Address {:#x} is on thread #{}'s stack", address, *owner);
  const auto module = process.modules.find(address);
  if (const auto place = module ? process.symbolizer.global_place(*module, address) : std::nullopt) {
    const debuginfo::Variable& variable = place->variable;
    notes.push_back({fmt::format("Location {:#x} is {} bytes inside {}{}, declared at {}:{}", address,
                                 place->offset, variable.name, place->path, variable.file, variable.line)});
  }
  report.notes.insert(report.notes.end(), notes.begin(), notes.end());
}

void Errors::describe_lock(Report& report, const ThreadState& thread, Address lock) const {
  const auto first_use = detector_.locks.first_use(lock);
  const std::string text = fmt::format("Lock at 0x{:X} was first observed", lock);
  if (!first_use || std::ranges::count(report.notes, text, &Note::text) != 0) return;
  report.notes.push_back({text, stack_at(*first_use), Role::kLock, std::nullopt, {lock}});
  const std::size_t told = report.notes.size();
  describe_memory(report, thread, lock);
  for (Note& note : std::span(report.notes).subspan(told)) note.role = Role::kLock;
}

void Errors::submit(ThreadState& thread, Report& report, const std::optional<report::ContextKey>& key) const {
  describe_thread(report, thread.id);
  const tool::Process& process = detector_.process;
  process.obey(key ? process.reporter.error(*key, report) : process.reporter.error(report), *thread.thread);
}

// Our string functions, where the C library has called them on memory of its own.
bool Errors::is_librarys_doing(Side side) const {
  const CodeMap& code = detector_.code;
  if (!code.is_ours(side.site->pc)) return false;
  for (const Address caller : detector_.contexts.trace(side.context)) {
    if (!code.is_ours(caller)) return code.is_c_library(caller);
  }
  return false;
}

// Needs the mutex. The load and the store of one line are one access, as are all of an unrolled loop.
std::uint64_t Errors::line_identity(Side side) {
  const auto [known, is_new] = lines_of_sites_.try_emplace(side.site->id);
  if (is_new) {
    const Address pc = side.site->pc;
    const auto module = detector_.process.modules.find(pc);
    for (const auto& frame :
         module ? detector_.process.symbolizer.resolve(*module, pc) : std::vector<debuginfo::Frame>(1)) {
      known->second = combine(known->second, frame.line == 0 ? pc : frame.line);
      known->second = combine(known->second, std::hash<std::string>()(frame.file));
    }
  }
  std::uint64_t identity = known->second;
  toolkit::StackId context = side.context;
  for (std::size_t depth = 1; depth < report::ContextKey::kDepth && context != 0; ++depth) {
    identity = combine(identity, detector_.contexts.top(context));
    context = detector_.contexts.callers(context);
  }
  return identity;
}

// One race is the same two lines, whichever comes first, or else the same variable.
std::uint64_t Errors::race_identity(Address address, Side one, Side other) {
  const toolkit::HeapBlock block = detector_.allocator.heap.find(address);
  const std::uint64_t place = combine(address, block ? block.record->allocated_at : 0);
  const std::lock_guard lock(mutex_);
  const std::uint64_t first = line_identity(one), second = line_identity(other);
  const std::uint64_t lines = combine(combine(0, std::min(first, second)), std::max(first, second));
  const auto at_place = races_by_place_.find(place);
  const std::uint64_t identity =
      races_by_lines_.try_emplace(lines, at_place != races_by_place_.end() ? at_place->second : lines)
          .first->second;
  constexpr std::size_t kMostPlaces = 1 << 18;
  if (races_by_place_.size() < kMostPlaces) races_by_place_.try_emplace(place, identity);
  return identity;
}

Note Errors::describe_access(const Access& access, std::string_view lead) const {
  const Site& site = detector_.sites[access.site];
  const toolkit::ThreadId id = detector_.clocks.thread_at(access.token.time());
  const auto locks = detector_.clocks.locks_at(access.token.time());
  std::string text = fmt::format("{}{} of size {} by thread #{}", lead, name_of(access.kind),
                                 site.is_range() ? std::popcount(access.token.bytes()) : site.size, id);
  if (!locks) text += ", which held locks that are no longer known";
  if (locks && locks->count > locks->shown.size()) text += fmt::format(", which held {} locks", locks->count);
  return {text, stack_at({site.pc, access.token.context()}), Role::kOtherThread, identify(id),
          locks ? locks->shown : std::vector<Address>()};
}

void Errors::race(ThreadState& thread, Range range, Address granule, const Site& site, const Access& other) {
  const Address common = granule + std::countr_zero<unsigned>(bytes_in(granule, range) & other.token.bytes());
  const Side own_side{&site, detector_.callers_of(thread)},
      other_side{&detector_.sites[other.site], other.token.context()};
  if (is_excused(common) || is_librarys_doing(own_side) || is_librarys_doing(other_side)) return;
  if (!detector_.settings.checks_stacks && owner_of_stack(common)) return;
  const report::ContextKey key(Kind::kRace, race_identity(common, own_side, other_side), {});
  if (detector_.process.reporter.count_repeat(key)) return;

  Report report = start_report(thread, Kind::kRace, site.pc);
  report.facts = {.size = range.size(),
                  .fault = std::string(name_of(site.kind)),
                  .detail = fmt::format("0x{:X} by thread #{}", range.start, thread.id)};
  for (const HeldLock& held : *thread.held) report.locks.push_back(held.address);
  const Note previous = describe_access(other, "This conflicts with a previous ");
  if (detector_.settings.shows_history) report.notes.push_back(previous);
  describe_memory(report, thread, common);
  for (const Address lock : report.locks) describe_lock(report, thread, lock);
  describe_thread(report, thread.id);
  if (detector_.settings.shows_history) {
    for (const Address lock : previous.locks) describe_lock(report, thread, lock);
    describe_thread(report, previous.thread->id);
  }
  submit(thread, report, key);
}

void Errors::lock_order(ThreadState& thread, std::span<const LockOrder::Nesting> cycle) {
  const LockOrder::Nesting& closing = cycle.front();
  Report report = start_report(thread, Kind::kLockOrder, closing.inner.taken_at.function);
  report.facts.detail = fmt::format("#{}: lock order \"0x{:X} before 0x{:X}\"", thread.id,
                                    closing.inner.address, closing.outer.address);
  const auto tell = [&](std::string_view lead, const HeldLock& lock) {
    report.notes.push_back({fmt::format("{} acquisition of lock at 0x{:X}", lead, lock.address),
                            stack_at(lock.taken_at),
                            Role::kLock,
                            std::nullopt,
                            {lock.address}});
  };
  for (const LockOrder::Nesting& nesting : cycle) {
    tell(&nesting == &closing ? "Observed (incorrect) order is:" : "Required order was established by",
         nesting.outer);
    tell("followed by a later", nesting.inner);
  }
  for (const LockOrder::Nesting& nesting : cycle) describe_lock(report, thread, nesting.inner.address);
  submit(thread, report);
}

void Errors::deadlock(ThreadState& thread, std::span<const Wait> cycle) {
  const Wait& own = cycle.front();
  Report report = start_report(thread, Kind::kThreadMisuse, own.at.function);
  report.stack = stack_at(own.at);
  report.facts = {.fault = cycle.size() == 1
                               ? "Attempt to re-lock a non-recursive lock I already hold: deadlock"
                               : fmt::format("deadlock: {} threads wait for each other", cycle.size()),
                  .detail = fmt::format("#{}", thread.id)};
  for (const HeldLock& held : own.held) report.locks.push_back(held.address);
  for (std::size_t index = 0; index < cycle.size(); ++index) {
    const Wait& wait = cycle[index];
    const Wait& next = cycle[(index + 1) % cycle.size()];
    Note note{wait.awaited != 0
                  ? fmt::format("Thread #{} waits for the end of thread #{}", wait.thread, wait.awaited)
                  : fmt::format("Thread #{} waits for the lock at 0x{:X}", wait.thread, wait.lock),
              index == 0 ? report::Stack() : stack_at(wait.at), Role::kOtherThread, identify(wait.thread)};
    report.notes.push_back(std::move(note));
    const auto held = std::ranges::find(next.held, wait.lock, &HeldLock::address);
    if (held == next.held.end()) continue;
    report.notes.push_back({fmt::format("which thread #{} has held since", next.thread),
                            stack_at(held->taken_at),
                            Role::kLock,
                            std::nullopt,
                            {wait.lock}});
  }
  for (const Wait& wait : cycle) describe_lock(report, thread, wait.lock);
  for (const Wait& wait : cycle) describe_thread(report, wait.thread);
  // Whichever thread finds it.
  std::uint64_t identity = 0;
  for (const Wait& wait : cycle) identity += combine(wait.at.function, wait.at.callers);
  submit(thread, report, report::ContextKey(Kind::kThreadMisuse, identity, {}));
}

void Errors::bad_unlock(ThreadState& thread, const LockUse& use, Kind kind, toolkit::ThreadId owner) {
  Report report = start_report(thread, kind, use.function);
  report.facts.detail =
      kind == Kind::kUnlockForeign
          ? fmt::format("#{} unlocked lock at 0x{:X} currently held by {}", thread.id, use.address,
                        owner != 0 ? fmt::format("thread #{}", owner) : "other readers")
          : fmt::format("#{} unlocked {} lock at 0x{:X}", thread.id,
                        kind == Kind::kUnlockBogus ? "an invalid" : "a not-locked", use.address);
  kind == Kind::kUnlockBogus ? describe_memory(report, thread, use.address)
                             : describe_lock(report, thread, use.address);
  if (owner != 0) describe_thread(report, owner);
  submit(thread, report);
}

void Errors::misuse(ThreadState& thread, Address function, std::string what, Address lock) {
  Report report = start_report(thread, Kind::kThreadMisuse, function);
  report.facts = {.fault = std::move(what), .detail = fmt::format("#{}", thread.id)};
  describe_lock(report, thread, lock);
  submit(thread, report);
}

void Errors::failed_call(ThreadState& thread, Address function, std::string_view name, int error) {
  Report report = start_report(thread, Kind::kPthreadError, function);
  report.facts = {.function = std::string(name), .detail = fmt::format("#{}", thread.id)};
  report.notes.push_back(
      {fmt::format("with error code {} ({}: {})", error, name_of_error(error), std::strerror(error))});
  submit(thread, report);
}

void Errors::exit_with_locks(ThreadState& thread, std::span<const HeldLock> locks) {
  Report report = start_report(thread, Kind::kThreadMisuse, thread.thread->regs.rip - 1);
  report.facts = {.fault = fmt::format("Exiting thread still holds {} lock{}", locks.size(),
                                       locks.size() == 1 ? "" : "s"),
                  .detail = fmt::format("#{}", thread.id)};
  for (const HeldLock& lock : locks) {
    report.locks.push_back(lock.address);
    report.notes.push_back({fmt::format("Lock at 0x{:X} was acquired", lock.address),
                            stack_at(lock.taken_at),
                            Role::kHistory,
                            std::nullopt,
                            {lock.address}});
  }
  // All threads end at the same place.
  submit(thread, report, report::ContextKey(Kind::kThreadMisuse, locks.front().taken_at.callers, {}, "exit"));
}

void Errors::excuse(Range range) {
  const std::lock_guard lock(mutex_);
  if (!range.empty()) excused_.add(range);
  excuses_any_ = true;
}

void Errors::check_again(Range range) {
  const std::lock_guard lock(mutex_);
  if (!range.empty()) excused_.remove(range);
}

bool Errors::is_excused(Address address) {
  const std::lock_guard lock(mutex_);
  return excused_.contains(Range::sized(address, 1));
}

std::string Errors::access_history(Range range) {
  std::string text;
  for (Address granule = align_down(range.start, kGranule); granule < range.end; granule += kGranule) {
    for (const AccessKind kind : {kWrite, kRead}) {
      detector_.history.for_each(granule, kind, [&](const Access& access) {
        if ((access.token.bytes() & bytes_in(granule, range)) == 0) return;
        const Note note = describe_access(access, "");
        text += fmt::format("At {:#x}: {}\n{}{}\n", granule + std::countr_zero(access.token.bytes()),
                            note.text, note.locks.empty() ? "" : findings::locks_held(note.locks) + '\n',
                            detector_.process.reporter.format_stack(note.stack));
      });
    }
  }
  return text.empty() ? "no access is recorded\n" : text;
}

}  // namespace mylna::helgrind
