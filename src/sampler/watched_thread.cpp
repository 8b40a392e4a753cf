#include "sampler/watched_thread.h"

#include <fcntl.h>

#include <array>
#include <cstdlib>

namespace mylna::sampler {
namespace {

// How stale names and mappings may be. A broken stack is retried with fresh mappings at once.
constexpr std::chrono::milliseconds kRereadAfter{250};
constexpr std::chrono::milliseconds kPauseAfterFutileRetry{20};

std::string reread(const Descriptor& file) {
  std::array<char, 256> text;
  const ssize_t size = pread(file.get(), text.data(), text.size(), 0);
  return size > 0 ? std::string(text.data(), size) : std::string();
}

}  // namespace

WatchedThread::WatchedThread(const Settings& settings, std::shared_ptr<WatchedProcess> process, pid_t pid,
                             pid_t tid)
    : settings_(settings),
      process_(std::move(process)),
      label_{pid, tid},
      schedstat_(open(proc::path(tid, "schedstat").c_str(), O_RDONLY | O_CLOEXEC)),
      syscall_(open(proc::path(tid, "syscall").c_str(), O_RDONLY | O_CLOEXEC)),
      fraction_(static_cast<std::int64_t>(tid * 0x9e3779b97f4a7c15 >> 16) % settings.period.count()) {
  const Nanoseconds now = Clock::now().time_since_epoch();
  charged_until_ = settings_.wall_clock ? now : cpu_time().value_or(now);
}

std::optional<Nanoseconds> WatchedThread::cpu_time() const {
  if (!schedstat_) return std::nullopt;
  return Nanoseconds(std::strtoll(reread(schedstat_).c_str(), nullptr, 10));
}

// The file says "running", or ends with the stack pointer and the pc.
std::optional<Registers> WatchedThread::registers_if_asleep() const {
  const std::string text = reread(syscall_);
  const std::size_t pc = text.rfind(' ');
  if (pc == std::string::npos) return std::nullopt;
  Registers registers;
  registers.set(Registers::kPc, std::strtoull(&text[pc], nullptr, 16));
  registers.set(Registers::kStackPointer, std::strtoull(&text[text.rfind(' ', pc - 1) + 1], nullptr, 16));
  return registers;
}

bool WatchedThread::look() {
  const std::string before = reread(schedstat_);
  if (!before.empty() && before == schedstat_at_rest_) {
    if (settings_.wall_clock) extend_last_look();
    return false;
  }
  const auto registers = registers_if_asleep();
  if (!registers) return true;
  if (!settings_.wall_clock || registers->pc() == 0) {  // a thread that has exited has no pc
    saw(std::nullopt);
    schedstat_at_rest_ = before;
    return false;
  }

  Stack stack = take_stack(*registers);
  std::optional<Place> unknown_place;
  if (stack.end == Stack::End::kBroken) {
    const Place place{registers->sp(), settings_.recording.intern(stack)};
    if (const auto learned = learned_.find(place); learned != learned_.end()) {
      stack = take_stack(learned->second);
    } else {
      unknown_place = place;
    }
  }
  if (reread(schedstat_) != before || !registers_if_asleep()) return true;  // it woke under our eyes
  place_to_learn_ = unknown_place;
  if (unknown_place) return true;
  saw(settings_.recording.intern(stack));
  schedstat_at_rest_ = before;
  return false;
}

void WatchedThread::look_at_stopped(const Registers& registers, bool was_waiting) {
  if (place_to_learn_ && place_to_learn_->first == registers.sp()) learned_[*place_to_learn_] = registers;
  place_to_learn_.reset();
  if (was_waiting && !settings_.wall_clock) return saw(std::nullopt);
  saw(settings_.recording.intern(take_stack(registers)));
}

void WatchedThread::note_stop() { schedstat_at_rest_ = settings_.wall_clock ? "" : reread(schedstat_); }

void WatchedThread::extend_last_look() { saw(last_stack_); }

Nanoseconds WatchedThread::finish() {
  saw(std::nullopt);
  const Nanoseconds now = settings_.wall_clock ? charged_until_ : cpu_time().value_or(charged_until_);
  return std::max(now - std::exchange(charged_until_, now), Nanoseconds());
}

void WatchedThread::reread_process() {
  process_->code.reload(label_.thread);
  process_->command = proc::command(label_.thread);
  process_->read_at = Clock::now();
}

Stack WatchedThread::take_stack(const Registers& registers) {
  const Clock::time_point now = Clock::now();
  if (now - process_->read_at > kRereadAfter) reread_process();
  if (now - named_at_ > kRereadAfter) {
    label_.name = proc::thread_name(label_.thread);
    label_.command = process_->command;
    named_at_ = now;
  }
  StackMemory memory(label_.thread);
  Stack stack = unwind(registers, memory, process_->code);
  if (stack.end != Stack::End::kBroken || now < process_->no_retry_before) return stack;
  reread_process();
  stack = unwind(registers, memory, process_->code);
  if (stack.end == Stack::End::kBroken) process_->no_retry_before = now + kPauseAfterFutileRetry;
  return stack;
}

void WatchedThread::saw(std::optional<StackId> stack) {
  const Nanoseconds wall = Clock::now().time_since_epoch();
  const Nanoseconds now = settings_.wall_clock ? wall : cpu_time().value_or(wall);
  // CPU time that was used between two looks at a sleeping thread waits for the next stack.
  if (!stack && !last_stack_ && schedstat_) return;
  const Nanoseconds time = std::max(now - charged_until_, Nanoseconds());
  if (last_stack_) charge(*last_stack_, stack ? time / 2 : time);
  if (stack) charge(*stack, last_stack_ ? time - time / 2 : time);
  charged_until_ = now;
  last_stack_ = stack;
}

void WatchedThread::charge(StackId stack, Nanoseconds time) {
  fraction_ += time;
  settings_.recording.add(label_, stack, fraction_ / settings_.period);
  fraction_ %= settings_.period;
}

}  // namespace mylna::sampler
