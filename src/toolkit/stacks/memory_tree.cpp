#include "toolkit/stacks/memory_tree.h"

#include "base/arena.h"
#include "toolkit/stacks/stack_tree.h"

namespace mylna::toolkit {

MemoryTree::MemoryTree(const tool::Process& process, const CallContexts& contexts)
    : process_(process), contexts_(contexts) {
  if (process.options.xtree_memory == options::XtreeMemory::kFull)
    history_ = reinterpret_cast<History*>(reserve_memory(CallContexts::kMaxNodes * sizeof(History)));
}

std::string MemoryTree::write(const std::map<StackId, Amount>& live, const options::FilePattern& file) const {
  std::vector<profile::Event> events = {{"curB", "currently allocated Bytes"},
                                        {"curBk", "currently allocated Blocks"}};
  if (is_full()) {
    events.insert(events.end(), {{"totB", "total allocated Bytes"},
                                 {"totBk", "total allocated Blocks"},
                                 {"totFdB", "total Freed Bytes"},
                                 {"totFdBk", "total Freed Blocks"}});
  }
  StackTree tree(process_, std::move(events));
  for (StackId id = 0; id < contexts_.size(); ++id) {
    const Amount now = live.contains(id) ? live.at(id) : Amount();
    const auto [allocated, freed] = is_full() ? history_[id] : History();
    if (now.blocks == 0 && allocated.blocks == 0 && freed.blocks == 0) continue;
    report::Stack stack;
    for (const Address pc : contexts_.trace(id)) stack.push_back(process_.stack_entry(pc));
    if (stack.empty()) stack.push_back(process_.stack_entry(0));
    tree.add(stack, profile::Costs{now.bytes, now.blocks, allocated.bytes, allocated.blocks, freed.bytes,
                                   freed.blocks});
  }
  return tree.write("xtree memory report", file);
}

}  // namespace mylna::toolkit
