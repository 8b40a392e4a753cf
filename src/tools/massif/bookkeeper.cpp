#include "tools/massif/bookkeeper.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace mylna::massif {

Bookkeeper::Bookkeeper(const options::MassifOptions& options, const toolkit::CallContexts& contexts)
    : unit_(options.time_unit),
      watches_stacks_(options.stacks),
      ledger_(contexts, options.max_snapshots, options.detailed_freq) {}

std::int64_t Bookkeeper::milliseconds() const {
  return (std::chrono::steady_clock::now() - start_) / std::chrono::milliseconds(1);
}

void Bookkeeper::publish_time(guest::Thread& thread) {
  const auto sum = static_cast<std::int64_t>(thread.tick_sum());
  thread.ticks = {};
  if (sum != 0) published_time_.fetch_add(sum, std::memory_order_relaxed);
}

void Bookkeeper::add_thread(guest::Thread& thread) {
  const std::lock_guard held(lock_);
  if (!threaded_ && !accounts_.empty()) threaded_ = true;
  state_of(thread).account = accounts_.emplace_back(std::make_unique<Account>()).get();
}

void Bookkeeper::remove_thread(guest::Thread& thread) {
  ThreadState& state = state_of(thread);
  Account* account = state.account;
  if (account->stack_bytes != 0) enter(thread, {.stack = -account->stack_bytes});
  publish_time(thread);
  const std::lock_guard held(lock_);
  settle(*account);
  std::erase(open_accounts_, account);
  std::erase_if(accounts_, [account](const auto& each) { return each.get() == account; });
  state.account = nullptr;
}

void Bookkeeper::keep_only(guest::Thread& thread) {
  settle_all();
  threaded_ = false;
  std::erase_if(accounts_, [&](const auto& each) {
    if (each.get() == state_of(thread).account) return false;
    ledger_.post({.stack = -each->stack_bytes});
    return true;
  });
}

const Ledger& Bookkeeper::ledger_at_last_change() {
  const std::lock_guard held(lock_);
  settle_all();
  return ledger_;
}

const Ledger& Bookkeeper::settled_ledger() {
  ledger_at_last_change();
  ledger_.advance_to(time_after(0));
  return ledger_;
}

// Needs the lock. The thread's next change will wait for it.
void Bookkeeper::settle(Account& account) {
  const std::lock_guard held(account.lock);
  for (std::size_t index = 0; index < account.count; ++index) ledger_.post(account.changes[index]);
  granted_ -= std::exchange(account.granted, 0);
  account.count = 0;
  account.open = false;
}

void Bookkeeper::settle_all() {
  for (Account* account : open_accounts_) settle(*account);
  open_accounts_.clear();
}

void Bookkeeper::enter_among_threads(guest::Thread& thread, const Change& change) {
  Account& account = *state_of(thread).account;
  if (time_for(thread) < next_snapshot_time_.load(std::memory_order_relaxed)) {
    const std::lock_guard held(account.lock);
    if (account.open && change.growth() <= account.credit && account.count < account.changes.size()) {
      account.credit -= change.growth();
      account.changes[account.count++] = change;
      return;
    }
  }
  enter_under_lock(thread, change);
}

[[gnu::noinline]] void Bookkeeper::enter_under_lock(guest::Thread& thread, const Change& change) {
  Account& account = *state_of(thread).account;
  const std::lock_guard held(lock_);
  if (account.open) {
    settle(account);
    std::erase(open_accounts_, &account);
  }
  publish_time(thread);
  const std::int64_t time = time_for(thread);
  if (change.growth() > ledger_.headroom() - granted_ || time >= ledger_.next_snapshot_time()) settle_all();
  ledger_.commit(change, time);
  if (next_snapshot_time_ != ledger_.next_snapshot_time()) next_snapshot_time_ = ledger_.next_snapshot_time();

  // While the peak rises, an account would only be settled again at once.
  const std::int64_t spare = ledger_.headroom() - granted_;
  if (ledger_.headroom() == 0) return;
  account.credit = account.granted = spare / static_cast<std::int64_t>(accounts_.size());
  account.open = true;
  granted_ += account.granted;
  open_accounts_.push_back(&account);
}

[[gnu::noinline]] void Bookkeeper::record_with_stack(guest::Thread& thread, const Change& of_heap) {
  constexpr std::uint64_t kUsualStack = 8 * kMiB;
  constexpr std::uint64_t kTolerance = 1 * kKiB;
  constexpr std::int64_t kMostFuel = 100'000;
  ThreadState& state = state_of(thread);
  Account& account = *state.account;
  const Address sp = thread.sp();
  // The main stack may grow with its limit.
  const Range home = thread.calls.home();
  if (account.stack.end == 0) account.stack = {sp - std::min(sp, kUsualStack), sp};
  if (home.contains(account.stack.end - 1)) account.stack.start = home.start;

  Change change = of_heap;
  const bool at_home = sp >= account.stack.start && sp <= account.stack.end;
  if (at_home) {
    change.stack = static_cast<std::int64_t>(account.stack.end - sp) - account.stack_bytes;
    account.stack_bytes += change.stack;
  }
  if (change.stack != 0 || change.acquired.blocks != 0 || change.released.blocks != 0) enter(thread, change);

  // A lone thread knows just how deep it can go without making a peak.
  const bool exact = at_home && !threaded_;
  state.lowest_sp = sp - std::min<std::uint64_t>(sp, exact ? ledger_.headroom() : kTolerance);
  state.highest_sp = exact ? account.stack.end : sp + kTolerance;
  const std::int64_t wait =
      (threaded_ ? next_snapshot_time_.load() : ledger_.next_snapshot_time()) - time_for(thread);
  const bool is_idle = wait < 0 && change.stack == 0;
  state.fuel = unit_ == options::TimeUnit::kMilliseconds
                   ? kMostFuel
                   : std::clamp<std::int64_t>(is_idle ? -wait : wait, 0, kMostFuel);
}

}  // namespace mylna::massif
