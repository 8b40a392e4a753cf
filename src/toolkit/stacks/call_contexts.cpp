#include "toolkit/stacks/call_contexts.h"

#include "base/arena.h"

namespace mylna::toolkit {
namespace {

constexpr std::uint64_t kHashBase = 0x9E3779B97F4A7C15;
constexpr std::uint64_t kTopSalt = 0x5851F42D4C957F2D;

std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ value >> 31) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 29) * 0x94D049BB133111EB;
  return value ^ value >> 32;
}

std::uint64_t tag_of(std::uint64_t hash) { return scramble(hash) >> 32; }
std::size_t home_of(std::uint64_t tag, std::size_t places) { return tag * places >> 32; }

}  // namespace

CallContexts::CallContexts(unsigned depth, StackId most_nodes)
    : depth_(std::max(depth, 1U)),
      most_nodes_(most_nodes),
      most_deep_nodes_(most_nodes == kMaxNodes ? kMaxDeepNodes : most_nodes / 2),
      nodes_(reinterpret_cast<Node*>(reserve_memory(most_nodes * sizeof(Node)))) {
  for (unsigned power = 0; power < depth_; ++power) leaving_weight_ *= kHashBase;
  index_ = indexes_.emplace_back(std::make_unique<Index>(4096)).get();
}

std::atomic<std::uint64_t>& CallContexts::slot(std::uint64_t hash) const {
  Index& index = *index_;
  const std::uint64_t tag = tag_of(hash);
  for (std::size_t place = home_of(tag, index.size());; ++place) {
    std::atomic<std::uint64_t>& candidate = index[place & (index.size() - 1)];
    const std::uint64_t entry = candidate.load(std::memory_order_acquire);
    if (entry == 0 || (entry >> 32 == tag && nodes_[static_cast<StackId>(entry)].hash == hash))
      return candidate;
  }
}

// Another thread may have filled the slot meanwhile.
StackId CallContexts::find(std::uint64_t hash) const {
  const auto known = static_cast<StackId>(slot(hash));
  return nodes_[known].hash == hash ? known : 0;
}

void CallContexts::grow_index() {
  Index& larger = *indexes_.emplace_back(std::make_unique<Index>(4 * index_.load()->size()));
  for (const std::uint64_t entry : *index_) {
    if (entry == 0) continue;
    std::size_t place = home_of(entry >> 32, larger.size());
    while (larger[place].load(std::memory_order_relaxed) != 0) place = (place + 1) & (larger.size() - 1);
    larger[place].store(entry, std::memory_order_relaxed);
  }
  index_ = &larger;
}

StackId CallContexts::intern(std::uint64_t hash, Address return_address, StackId parent) {
  if (const StackId known = find(hash); known != 0) return known;
  if (count_ >= most_deep_nodes_ && parent != 0) return intern(scramble(return_address), return_address, 0);
  const std::lock_guard lock(mutex_);
  if (2 * std::size_t{count_} > index_.load()->size()) grow_index();
  std::atomic<std::uint64_t>& place = slot(hash);
  if (place != 0 || count_ == most_nodes_) return static_cast<StackId>(place);
  const StackId id = count_++;
  nodes_[id].hash = hash;
  nodes_[id].return_address = return_address;
  nodes_[id].parent = parent;
  place.store(tag_of(hash) << 32 | id, std::memory_order_release);
  return id;
}

inline std::uint64_t CallContexts::child_hash(StackId parent, Address return_address, Address leaving) const {
  return nodes_[parent].hash * kHashBase + scramble(return_address) - scramble(leaving) * leaving_weight_;
}

inline StackId CallContexts::child(StackId parent, Address return_address, Address leaving) {
  auto& recent = nodes_[parent].recent_children;
  std::atomic<StackId>* vacant = nullptr;
  for (std::atomic<StackId>& candidate : recent) {
    const StackId id = candidate.load(std::memory_order_acquire);
    if (nodes_[id].return_address == return_address) return id;
    if (id == 0 && vacant == nullptr) vacant = &candidate;
  }
  const StackId id = intern(child_hash(parent, return_address, leaving), return_address, parent);
  (vacant != nullptr ? *vacant : recent[id % recent.size()]).store(id, std::memory_order_release);
  return id;
}

StackId CallContexts::annotate(guest::Thread& thread) {
  guest::Frame* const top = thread.frame_top;
  guest::Frame* frame = top;
  while (!frame->annotated()) {
    if (frame->sp() - frame[-1].sp() <= guest::kSameStackDistance) [[unlikely]] {
      thread.calls.drop_stale();
      return capture(thread);
    }
    --frame;
  }
  const guest::Frame* const outermost = thread.calls.outermost();
  auto id = static_cast<StackId>(frame->tool_data);
  while (frame++ != top) {
    const guest::Frame* leaving = frame - depth_;
    id = child(id, frame->return_address, leaving >= outermost ? leaving->return_address : 0);
    frame->tool_data = id;
    frame->marked_sp |= guest::Frame::kAnnotated;
  }
  return id;
}

std::optional<StackId> CallContexts::capture_known(guest::Thread& thread) const {
  guest::Frame* frame = thread.frame_top;
  for (; !frame->annotated(); --frame) {
    if (frame->sp() - frame[-1].sp() <= guest::kSameStackDistance) return std::nullopt;
  }
  auto id = static_cast<StackId>(frame->tool_data);
  while (frame++ != thread.frame_top) {
    const guest::Frame* leaving = frame - depth_;
    id = find(child_hash(id, frame->return_address,
                         leaving >= thread.calls.outermost() ? leaving->return_address : 0));
    if (id == 0) return std::nullopt;
    frame->tool_data = id;
    frame->marked_sp |= guest::Frame::kAnnotated;
  }
  return id;
}

StackId CallContexts::capture_call(guest::Thread& thread, Address return_address) {
  const StackId callers = capture(thread);
  const auto frames = thread.calls.frames();
  return child(callers, return_address,
               frames.size() >= depth_ ? frames[frames.size() - depth_].return_address : 0);
}

std::uint64_t CallContexts::top_hash(StackId callers, Address pc) const {
  return scramble(nodes_[callers].hash + kTopSalt) + scramble(pc);
}

StackId CallContexts::with_top(StackId callers, Address pc) {
  return intern(top_hash(callers, pc), pc + 1, callers);
}

StackId CallContexts::find_with_top(StackId callers, Address pc) const { return find(top_hash(callers, pc)); }

std::vector<Address> CallContexts::trace(StackId id) const {
  std::vector<Address> pcs;
  for (; id != 0 && pcs.size() < depth_; id = nodes_[id].parent) pcs.push_back(nodes_[id].return_address - 1);
  return pcs;
}

}  // namespace mylna::toolkit
