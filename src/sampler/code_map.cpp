#include "sampler/code_map.h"

namespace mylna::sampler {

CodeMap CodeMap::forked_as(pid_t child) const {
  CodeMap copy(*objects_, child);
  for (const auto& [end, entry] : entries_) copy.entries_[end] = {entry.mapping};
  return copy;
}

void CodeMap::add(const proc::CodeMapping& mapping) {
  const Range range = mapping.range;
  while (true) {
    const auto overlapped = entries_.upper_bound(range.start);
    if (overlapped == entries_.end() || overlapped->second.mapping.range.start >= range.end) break;
    const proc::CodeMapping old = std::move(overlapped->second.mapping);
    entries_.erase(overlapped);
    for (const Range rest : {Range{old.range.start, range.start}, Range{range.end, old.range.end}}) {
      if (rest.empty()) continue;
      entries_[rest.end] = {{rest, old.file_offset + (rest.start - old.range.start), old.inode, old.name}};
    }
  }
  entries_[range.end] = {mapping};
  // The file may be gone by the time of its first sample.
  if (mapping.inode != 0) objects_->of(process_, mapping);
}

void CodeMap::reload(pid_t thread) {
  clear();
  for (const proc::CodeMapping& mapping : proc::code_mappings(thread)) add(mapping);
}

std::optional<CodeLocation> CodeMap::find(Address address) {
  const auto found = entries_.upper_bound(address);
  if (found == entries_.end() || !found->second.mapping.range.contains(address)) return std::nullopt;
  Entry& entry = found->second;
  if (entry.object == nullptr) {
    entry.object = &objects_->of(process_, entry.mapping);
    if (const auto& image = entry.object->image()) {
      entry.bias = image->load_bias(entry.mapping.range.start, entry.mapping.file_offset).value_or(0);
    }
  }
  return CodeLocation{entry.object, address - entry.bias};
}

}  // namespace mylna::sampler
