#include "sampler/perf_source.h"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>

#include "base/error.h"
#include "sampler/perf_records.h"
#include "sampler/perf_ring.h"

namespace mylna::sampler {
namespace {

// A sample takes 64 KiB of a ring. The limit on locked memory decides how large the rings can be.
constexpr std::size_t kLargestRing = 16 * kMiB;
constexpr std::size_t kSmallestRing = 256 * kKiB;
constexpr std::size_t kAllRings = 256 * kMiB;
// Files are opened when their first sample is read, and a short-lived one is soon gone.
constexpr std::chrono::milliseconds kLongestPause{20};
// At first, so that stacks which are too deep are noticed early.
constexpr std::chrono::milliseconds kShortestPause{2};

struct EventTotals {
  std::uint64_t count = 0;
  std::uint64_t nanoseconds_running = 0;

  static EventTotals of(const Descriptor& event) {
    EventTotals totals;
    return read(event.get(), &totals, sizeof totals) == sizeof totals ? totals : EventTotals();
  }
};

[[noreturn]] void throw_perf_refusal(std::string_view step) {
  const int cause = errno;
  const char* hint = cause == EACCES || cause == EPERM ? " (see /proc/sys/kernel/perf_event_paranoid)" : "";
  throw Error(fmt::format("{}: {}{}", step, std::strerror(cause), hint));
}

// Measured by spinning, which also exposes virtual machines whose counters open but stand still.
std::optional<double> cycles_per_nanosecond() {
  // The cycles of two kinds of core are not one measure of time.
  if (access("/sys/bus/event_source/devices/cpu_atom", F_OK) == 0) return std::nullopt;
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_HARDWARE;
  attributes.config = PERF_COUNT_HW_CPU_CYCLES;
  attributes.exclude_kernel = 1;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
  const Descriptor event = open_perf_event(attributes, 0, -1);
  if (!event) return std::nullopt;
  const EventTotals before = EventTotals::of(event);
  for (int i = 0; i < 10'000'000; ++i) asm volatile("");
  const EventTotals after = EventTotals::of(event);
  const double speed = static_cast<double>(after.count - before.count) /
                       static_cast<double>(after.nanoseconds_running - before.nanoseconds_running + 1);
  constexpr double kSlowestCredible = 0.2;
  return speed > kSlowestCredible ? std::optional(speed) : std::nullopt;
}

class PerfSource final : public Source {
 public:
  PerfSource(Target& target, Recording& recording, unsigned rate)
      : recording_(recording), records_(recording), period_(Nanoseconds(std::chrono::seconds(1)) / rate) {
    open_rings();
    choose_event();
    attributes_.disabled = attributes_.enable_on_exec = target.held();
    attach(target);
  }

  std::vector<pollfd> descriptors() const override {
    std::vector<pollfd> result;
    result.reserve(rings_.size());
    for (const auto& ring : rings_) result.push_back({ring->descriptor(), POLLIN, 0});
    return result;
  }

  // Whatever a record older than now depends on is in some ring already, so merging those is safe.
  Clock::time_point collect() override {
    const Clock::time_point now = Clock::now();
    while (true) {
      PerfRing* oldest = nullptr;
      std::uint64_t oldest_time = Nanoseconds(now.time_since_epoch()).count();
      for (const auto& ring : rings_) {
        if (ring->front().empty()) continue;
        if (const std::uint64_t time = PerfRecords::time_of(ring->front()); time <= oldest_time) {
          oldest = ring.get();
          oldest_time = time;
        }
      }
      if (oldest == nullptr)
        return now + std::clamp<Nanoseconds>((now - start_) / 16, kShortestPause, kLongestPause);
      records_.read(oldest->front());
      oldest->pop();
    }
  }

  void stop() override {
    for (const Descriptor& event : events_) {
      ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);
      const EventTotals totals = EventTotals::of(event);
      cpu_time_ += Nanoseconds(totals.nanoseconds_running);
    }
    collect();
  }

  bool cuts_many_stacks() const override { return records_.cuts_many_stacks(); }
  Nanoseconds period() const override { return period_; }
  std::string method() const override {
    return attributes_.type == PERF_TYPE_HARDWARE ? "perf events (cycles)" : "perf events (software clock)";
  }

  std::vector<std::string> remarks() const override {
    const double periods = std::chrono::duration<double>(cpu_time_) / period_;
    const double unseen = 1 - static_cast<double>(recording_.total() + recording_.lost()) / periods;
    std::vector<std::string> lines;
    if (periods >= 50 && unseen >= 0.1) {
      lines.push_back(
          fmt::format("{:.0f}% of the CPU time has no samples: it was spent {}in threads that ran for less "
                      "than a period. "
                      "--sample-method=ptrace sees {}.",
                      100 * unseen,
                      attributes_.exclude_kernel ? "in the kernel, which this user may not sample, or " : "",
                      attributes_.exclude_kernel ? "both" : "those"));
    }
    const bool misses_kernel =
        attributes_.exclude_kernel
            ? !lines.empty()
            : attributes_.exclude_callchain_kernel && records_.kernel_samples() * 10 > recording_.total();
    if (misses_kernel) {
      lines.emplace_back(
          "To see the kernel's functions, allow it with: sudo sysctl kernel.perf_event_paranoid=1 "
          "kernel.kptr_restrict=0");
    }
    return lines;
  }

 private:
  void open_rings() {
    const auto cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_CONF));
    for (std::size_t size = kLargestRing; size >= kSmallestRing; size /= 2) {
      if (size * cpus > kAllRings && size > kSmallestRing) continue;
      bool complete = true;
      for (int cpu = 0; cpu < cpus && complete; ++cpu) {
        if (auto ring = PerfRing::open(cpu, size)) {
          rings_.push_back(std::move(ring));
        } else {
          complete = errno == ENODEV;  // the CPU is offline
        }
      }
      if (complete) return;
      const int cause = errno;
      rings_.clear();
      errno = cause;
    }
    throw_perf_refusal("perf_event_open");
  }

  // The best that the host and the user's rights allow, found by trying each on the sampler itself.
  void choose_event() {
    const std::optional<double> speed = cycles_per_nanosecond();
    PerfRecords::describe(attributes_);
    attributes_.inherit = attributes_.disabled = 1;
    attributes_.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    for (const bool cycles : {true, false}) {
      if (cycles && !speed) continue;
      attributes_.type = cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
      attributes_.config = cycles ? int{PERF_COUNT_HW_CPU_CYCLES} : int{PERF_COUNT_SW_TASK_CLOCK};
      attributes_.sample_period =
          static_cast<std::uint64_t>(static_cast<double>(period_.count()) * (cycles ? speed.value_or(1) : 1));
      for (const bool user_only : {false, true}) {
        attributes_.exclude_kernel = user_only;
        if (open_perf_event(attributes_, 0, rings_.front()->cpu())) return;
      }
    }
    throw_perf_refusal("perf_event_open");
  }

  // Later threads inherit the events. The second pass finds those that started during the first.
  void attach(const Target& target) {
    std::set<pid_t> attached;
    std::vector<std::pair<pid_t, pid_t>> running;
    for (int pass = 0; pass < 2; ++pass) {
      for (const pid_t process : target.processes()) {
        for (const pid_t thread : proc::threads(process)) {
          if (!attached.insert(thread).second) continue;
          if (attach_thread(thread)) {
            running.emplace_back(process, thread);
          } else if (errno != ESRCH && (process == target.pid() || errno == EMFILE)) {
            throw_perf_refusal(fmt::format("perf_event_open on thread {}", thread));
          }
        }
      }
    }
    for (const auto& [process, thread] : running) records_.add_running_thread(process, thread);
  }

  bool attach_thread(pid_t thread) {
    for (const auto& ring : rings_) {
      Descriptor event = open_perf_event(attributes_, thread, ring->cpu());
      std::uint64_t id = 0;
      if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor()) != 0 ||
          ioctl(event.get(), PERF_EVENT_IOC_ID, &id) != 0) {
        return false;
      }
      records_.add_event(id, thread);
      events_.push_back(std::move(event));
    }
    return true;
  }

  Recording& recording_;
  PerfRecords records_;
  Nanoseconds period_;
  const Clock::time_point start_ = Clock::now();
  Nanoseconds cpu_time_{};
  perf_event_attr attributes_{};
  std::vector<std::unique_ptr<PerfRing>> rings_;
  std::vector<Descriptor> events_;
};

}  // namespace

std::unique_ptr<Source> start_perf_source(Target& target, Recording& recording, unsigned rate) {
  return std::make_unique<PerfSource>(target, recording, rate);
}

}  // namespace mylna::sampler
