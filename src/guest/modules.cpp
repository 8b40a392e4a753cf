#include "guest/modules.h"

#include <algorithm>

#include "base/text.h"

namespace mylna::guest {

bool Module::soname_matches(std::string_view pattern) const {
  return wildcard_match(pattern, soname.empty() ? "NONE" : soname);
}

void Modules::split_stretch_at(Address address) {
  const auto next = latest_.lower_bound(address);
  if (next == latest_.begin() || std::prev(next)->second.end <= address) return;
  Stretch& lower = std::prev(next)->second;
  latest_.emplace_hint(next, address, lower);
  lower.end = address;
}

Modules::Pointer Modules::add(Module module) {
  const std::lock_guard lock(mutex_);
  const Range range = module.range;
  for (auto [same, last] = loaded_.equal_range(range.start); same != last; ++same) {
    if (same->second.module->bias == module.bias && same->second.module->path == module.path) return nullptr;
  }
  auto added = std::make_shared<const Module>(std::move(module));
  loaded_.emplace(range.start, Loaded{added, load_count_++});
  split_stretch_at(range.start);
  split_stretch_at(range.end);
  latest_.emplace_hint(latest_.erase(latest_.lower_bound(range.start), latest_.lower_bound(range.end)),
                       range.start, Stretch{range.end, added});
  return added;
}

std::vector<Modules::Pointer> Modules::unload(Range range) {
  const std::lock_guard lock(mutex_);
  std::vector<Pointer> gone;
  for (auto next = loaded_.lower_bound(range.start); next != loaded_.end() && next->first < range.end;) {
    const bool covered = range.contains(next->second.module->range);
    if (covered) gone.push_back(next->second.module);
    next = covered ? loaded_.erase(next) : std::next(next);
  }
  return gone;
}

Modules::Pointer Modules::find(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto next = latest_.upper_bound(address);
  return next != latest_.begin() && address < std::prev(next)->second.end ? std::prev(next)->second.module
                                                                          : nullptr;
}

std::vector<Modules::Pointer> Modules::loaded() const {
  const std::lock_guard lock(mutex_);
  std::map<std::uint64_t, Pointer> by_serial;
  for (const auto& [start, each] : loaded_) by_serial[each.serial] = each.module;
  std::vector<Pointer> modules;
  modules.reserve(by_serial.size());
  for (auto& [serial, module] : by_serial) modules.push_back(std::move(module));
  return modules;
}

}  // namespace mylna::guest
