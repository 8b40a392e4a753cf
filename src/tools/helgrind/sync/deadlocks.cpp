#include "tools/helgrind/sync/deadlocks.h"

#include <algorithm>

#include "tools/helgrind/detector.h"

namespace mylna::helgrind {

// One that waits too.
const Wait* Deadlocks::blocker_of(const Wait& wait) const {
  if (wait.awaited != 0) {
    const auto found = waits_.find(wait.awaited);
    return found == waits_.end() ? nullptr : &found->second;
  }
  for (const auto& [id, other] : waits_) {
    for (const HeldLock& held : other.held) {
      if (held.address == wait.lock && (held.is_exclusive || wait.is_exclusive)) return &other;
    }
  }
  return nullptr;
}

void Deadlocks::begin_wait(ThreadState& thread, Wait wait) {
  wait.thread = thread.id;
  wait.held = detector_.locks.held_by(thread);
  std::vector<Wait> cycle;
  {
    const std::lock_guard lock(mutex_);
    const Wait* const own = &(waits_[thread.id] = std::move(wait));
    std::vector<const Wait*> chain{own};
    const Wait* next = blocker_of(*own);
    for (; next != nullptr && next != own && chain.size() <= waits_.size(); next = blocker_of(*next))
      chain.push_back(next);
    // The C library refuses a thread that joins itself, or its own joiner.
    if (next == own && std::ranges::any_of(chain, [](const Wait* each) { return each->awaited == 0; })) {
      for (const Wait* each : chain) cycle.push_back(*each);
    }
  }
  if (!cycle.empty()) {
    detector_.errors.deadlock(thread, cycle);
    const std::lock_guard lock(mutex_);
    has_reported_ = true;
  }
  end_if_all_are_stuck(thread);
}

void Deadlocks::end_wait(const ThreadState& thread) {
  const std::lock_guard lock(mutex_);
  waits_.erase(thread.id);
}

void Deadlocks::on_thread_start() {
  const std::lock_guard lock(mutex_);
  ++live_threads_;
}

void Deadlocks::on_thread_exit(ThreadState& thread) {
  {
    const std::lock_guard lock(mutex_);
    waits_.erase(thread.id);
    --live_threads_;
  }
  end_if_all_are_stuck(thread);
}

void Deadlocks::on_fork_child() {
  waits_.clear();
  live_threads_ = 1;
  has_reported_ = false;
}

void Deadlocks::end_if_all_are_stuck(ThreadState& thread) {
  const std::lock_guard lock(mutex_);
  if (!has_reported_ || waits_.empty() || waits_.size() != live_threads_) return;
  if (std::ranges::any_of(waits_, [this](const auto& each) { return blocker_of(each.second) == nullptr; }))
    return;
  tool::Process& process = detector_.process;
  process.log.print("Every thread is blocked for ever, so the process is ended.");
  process.reporter.program_ended();
  process.reporter.finish();
  process.obey(report::Verdict::kExit, *thread.thread);
}

}  // namespace mylna::helgrind
