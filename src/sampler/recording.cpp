#include "sampler/recording.h"

namespace mylna::sampler {

Recording::StackId Recording::child(StackId caller, CodeLocation location, Stack::End end) {
  const auto [entry, is_new] = ids_.try_emplace({caller, location}, static_cast<StackId>(nodes_.size()));
  if (is_new) {
    nodes_.push_back(entry->first);
    ends_.push_back(end);
  }
  return entry->second;
}

Recording::StackId Recording::intern(const Stack& stack) {
  StackId id = kRoot;
  if (stack.end != Stack::End::kWhole)
    id = child(id, {stack.end == Stack::End::kCut ? &cut_ : &broken_}, stack.end);
  for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame)
    id = child(id, *frame, stack.end);
  if (stack.in_kernel) id = child(id, {&kernel_}, stack.end);
  for (auto frame = stack.kernel_frames.rbegin(); frame != stack.kernel_frames.rend(); ++frame)
    id = child(id, {&kernel_, *frame}, stack.end);
  return id != kRoot ? id : child(id, {&broken_}, Stack::End::kBroken);
}

void Recording::add(const ThreadLabel& thread, StackId stack, std::int64_t count) {
  if (count == 0) return;
  const bool has_room = counts_.size() < kMaxThreads || counts_.contains(thread);
  (has_room ? counts_[thread] : counts_[{.name = thread.name}])[stack] += count;
  totals_.at(static_cast<std::size_t>(ends_[stack])) += count;
}

}  // namespace mylna::sampler
