#include "guest/registered_stacks.h"

#include <atomic>
#include <map>
#include <mutex>

namespace mylna::guest {
namespace {

std::atomic<std::uint64_t> last_stack_id;
std::mutex registered_mutex;
std::map<std::uint64_t, Address> stack_starts;  // by id
std::map<Address, Address> stack_ends;          // by start

// The start of the stack, or 0. The pointer of an empty stack is at its end.
Address registered_stack_of(Address sp) {
  auto found = stack_ends.lower_bound(sp);
  return found != stack_ends.begin() && sp <= (--found)->second ? found->first : 0;
}

}  // namespace

std::uint64_t register_stack(Range range) {
  const std::lock_guard lock(registered_mutex);
  stack_starts[++last_stack_id] = range.start;
  stack_ends[range.start] = range.end;
  return last_stack_id;
}

void change_registered_stack(std::uint64_t id, Range range) {
  const std::lock_guard lock(registered_mutex);
  const auto found = stack_starts.find(id);
  if (found == stack_starts.end()) return;
  stack_ends.erase(found->second);
  stack_ends[found->second = range.start] = range.end;
}

void deregister_stack(std::uint64_t id) {
  const std::lock_guard lock(registered_mutex);
  if (const auto entry = stack_starts.extract(id)) stack_ends.erase(entry.mapped());
}

StackRelation relate_stack_pointers(Address first, Address second) {
  if (last_stack_id.load(std::memory_order_relaxed) == 0) return StackRelation::kUnknown;
  const std::lock_guard lock(registered_mutex);
  const Address stack = registered_stack_of(first);
  if (stack != registered_stack_of(second)) return StackRelation::kDifferent;
  return stack == 0 ? StackRelation::kUnknown : StackRelation::kSame;
}

}  // namespace mylna::guest
