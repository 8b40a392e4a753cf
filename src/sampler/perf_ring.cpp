#include "sampler/perf_ring.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstring>
#include <ctime>

#include "base/address.h"

namespace mylna::sampler {

Descriptor open_perf_event(perf_event_attr attributes, pid_t thread, int cpu) {
  attributes.size = sizeof attributes;
  attributes.exclude_hv = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::unique_ptr<PerfRing> PerfRing::open(int cpu, std::size_t size) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_DUMMY;
  attributes.exclude_kernel = 1;
  attributes.watermark = 1;
  attributes.wakeup_watermark = size / 8;
  Descriptor owner = open_perf_event(attributes, 0, cpu);
  if (!owner) return nullptr;
  void* start = mmap(nullptr, kPageSize + size, PROT_READ | PROT_WRITE, MAP_SHARED, owner.get(), 0);
  if (start == MAP_FAILED) return nullptr;

  std::unique_ptr<PerfRing> ring(new PerfRing);
  ring->cpu_ = cpu;
  ring->owner_ = std::move(owner);
  ring->control_ = static_cast<perf_event_mmap_page*>(start);
  ring->data_ = {static_cast<const std::uint8_t*>(start) + kPageSize, size};
  return ring;
}

PerfRing::~PerfRing() { munmap(control_, kPageSize + data_.size()); }

std::span<const std::uint8_t> PerfRing::front() {
  if (!front_.empty() || __atomic_load_n(&control_->data_head, __ATOMIC_ACQUIRE) == control_->data_tail)
    return front_;
  const auto to_the_end = data_.subspan(control_->data_tail % data_.size());
  perf_event_header header{};
  std::memcpy(&header, to_the_end.data(), sizeof header);
  if (header.size <= to_the_end.size()) return front_ = to_the_end.first(header.size);
  const auto wrapped = data_.first(header.size - to_the_end.size());
  joined_.assign(to_the_end.begin(), to_the_end.end());
  joined_.insert(joined_.end(), wrapped.begin(), wrapped.end());
  return front_ = joined_;
}

void PerfRing::pop() {
  __atomic_store_n(&control_->data_tail, control_->data_tail + front_.size(), __ATOMIC_RELEASE);
  front_ = {};
}

}  // namespace mylna::sampler
