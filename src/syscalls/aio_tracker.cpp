#include "syscalls/aio_tracker.h"

#include <linux/aio_abi.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <map>
#include <utility>
#include <vector>

#include "syscalls/argument.h"
#include "syscalls/kernel_abi.h"

namespace mylna::syscalls::aio {
namespace {

// A context is the address of this, which its events follow.
struct RingHeader {
  std::uint32_t id, size, head, tail;
  std::uint32_t rest[4];
};

using Key = std::pair<Address, std::uint64_t>;  // the control block and its aio_data
struct Request {
  std::uint64_t serial;
  std::vector<Range> buffers;  // empty unless it reads
};
struct Context {
  std::uint32_t next_event;
  std::multimap<Key, Request> in_flight;
};

std::mutex contexts_mutex;
// Only those with requests in flight. Never destroyed, since other threads make calls while the process
// exits.
auto& contexts = *new std::map<Address, Context>;
std::atomic<bool> has_contexts = false;
std::uint64_t last_serial = 0;

// Requests are recorded before the call, since another thread may take their events before it returns.
struct Offered {
  Address context;
  Key key;
  std::uint64_t serial;
};
std::map<pid_t, std::vector<Offered>>& offered_by_thread = *new std::map<pid_t, std::vector<Offered>>;

template <class T>
std::optional<T> load_from(Observer& observer, Address address) {
  T value;
  if (!observer.copy_in(&value, address, sizeof value)) return std::nullopt;
  return value;
}

std::vector<Range> buffers_of(const iocb& block, Observer& observer) {
  if (block.aio_lio_opcode == IOCB_CMD_PREAD) return {saturated_range(block.aio_buf, block.aio_nbytes)};
  std::vector<Range> buffers;
  for (std::uint64_t i = 0;
       block.aio_lio_opcode == IOCB_CMD_PREADV && i < std::min<std::uint64_t>(block.aio_nbytes, kMaxIovecs);
       ++i) {
    if (const auto buffer = load_from<iovec>(observer, block.aio_buf + i * sizeof(iovec)))
      buffers.push_back(saturated_range(address_of(buffer->iov_base), buffer->iov_len));
  }
  return buffers;
}

void mark_filled(Request& request, std::uint64_t total, Observer& observer) {
  for (const Range buffer : std::exchange(request.buffers, {})) {
    const std::uint64_t size = std::min(total, buffer.size());
    if (size != 0) observer.wrote(Range::sized(buffer.start, size));
    total -= size;
  }
}

void complete(Context& context, const io_event& event, Observer& observer) {
  const auto [first, last] = context.in_flight.equal_range({event.obj, event.data});
  if (first == last) return;
  // Requests that look the same cannot be told apart.
  const bool is_alone = std::next(first) == last;
  for (auto same = first; same != last; ++same)
    mark_filled(same->second, is_alone ? std::max<std::int64_t>(event.res, 0) : ~0ULL, observer);
  context.in_flight.erase(first);
}

// The ring cannot come round between two of these, since every submission begins with one.
bool collect_locked(Observer& observer) {
  bool found = false;
  for (auto& [address, context] : contexts) {
    const auto ring = load_from<RingHeader>(observer, address);
    if (!ring || ring->tail >= ring->size || context.next_event >= ring->size) {
      context.in_flight.clear();
      continue;
    }
    for (; context.next_event != ring->tail; context.next_event = (context.next_event + 1) % ring->size) {
      found = true;
      if (const auto event =
              load_from<io_event>(observer, address + sizeof *ring + context.next_event * sizeof(io_event)))
        complete(context, *event, observer);
    }
  }
  std::erase_if(contexts, [](const auto& each) { return each.second.in_flight.empty(); });
  has_contexts = !contexts.empty();
  return found;
}

// Those of the thread's last io_submit from `accepted` on.
void withdraw(std::size_t accepted) {
  const auto entry = offered_by_thread.extract(gettid());
  for (std::size_t i = accepted; entry && i < entry.mapped().size(); ++i) {
    const Offered& offer = entry.mapped()[i];
    const auto context = contexts.find(offer.context);
    if (context == contexts.end()) continue;
    const auto [first, last] = context->second.in_flight.equal_range(offer.key);
    const auto own =
        std::find_if(first, last, [&](const auto& each) { return each.second.serial == offer.serial; });
    if (own != last) context->second.in_flight.erase(own);
  }
}

}  // namespace

void before_call(const Call& call, Observer& observer) {
  if (call.number != __NR_io_submit) return;
  const std::lock_guard lock(contexts_mutex);
  withdraw(0);  // a call that is restarted has had no after_call
  collect_locked(observer);
  const auto ring = load_from<RingHeader>(observer, call.args[0]);
  if (!ring) return;
  for (std::int64_t i = 0; i < std::min<std::int64_t>(static_cast<std::int64_t>(call.args[1]), ring->size);
       ++i) {
    const auto address = load_from<Address>(observer, call.args[2] + i * sizeof(Address));
    const auto block = address ? load_from<iocb>(observer, *address) : std::nullopt;
    if (!block) return;
    const Key key{*address, block->aio_data};
    Context& context = contexts.try_emplace(call.args[0], Context{ring->tail}).first->second;
    context.in_flight.emplace(key, Request{++last_serial, buffers_of(*block, observer)});
    offered_by_thread[gettid()].push_back({call.args[0], key, last_serial});
    has_contexts = true;
  }
}

void after_call(const Call& call, std::int64_t result, Observer& observer) {
  if (call.number == __NR_io_submit) {
    const std::lock_guard lock(contexts_mutex);
    withdraw(std::max<std::int64_t>(result, 0));
  }
  collect(observer);
}

bool collect(Observer& observer) {
  if (!has_contexts) return false;
  const std::lock_guard lock(contexts_mutex);
  return collect_locked(observer);
}

std::mutex& mutex() { return contexts_mutex; }

}  // namespace mylna::syscalls::aio
