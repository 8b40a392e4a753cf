#include "guest/modules.h"

#include <algorithm>

#include "base/text.h"

namespace mylna::guest {

bool Module::soname_matches(std::string_view pattern) const {
  return wildcard_match(pattern, soname.empty() ? "NONE" : soname);
}

Modules::Pointer Modules::add(Module module) {
  const std::lock_guard lock(mutex_);
  for (const Pointer& known : loaded_) {
    if (known->bias == module.bias && known->path == module.path) return nullptr;
  }
  std::erase_if(unloaded_, [&](const Pointer& old) { return old->range.overlaps(module.range); });
  return loaded_.emplace_back(std::make_shared<const Module>(std::move(module)));
}

std::vector<Modules::Pointer> Modules::unload(Range range) {
  const std::lock_guard lock(mutex_);
  std::vector<Pointer> gone;
  std::erase_if(loaded_, [&](const Pointer& module) {
    if (!range.contains(module->range)) return false;
    gone.push_back(module);
    unloaded_.push_back(module);
    return true;
  });
  return gone;
}

Modules::Pointer Modules::find(Address address) const {
  const std::lock_guard lock(mutex_);
  for (const auto* list : {&loaded_, &unloaded_}) {
    const auto found = std::find_if(list->rbegin(), list->rend(), [address](const Pointer& module) {
      return module->range.contains(address);
    });
    if (found != list->rend()) return *found;
  }
  return nullptr;
}

std::vector<Modules::Pointer> Modules::loaded() const {
  const std::lock_guard lock(mutex_);
  return loaded_;
}

}  // namespace mylna::guest
