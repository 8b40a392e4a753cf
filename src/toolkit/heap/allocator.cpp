#include "toolkit/heap/allocator.h"

#include <unordered_map>

#include "base/install_paths.h"
#include "guest/memory.h"
#include "toolkit/heap/arena_calls.h"

namespace mylna::toolkit {
namespace {

std::uint16_t argument_registers(const AllocatorFunction& function) {
  constexpr std::array kArguments{x86::kRdi, x86::kRsi, x86::kRdx, x86::kRcx, x86::kR8, x86::kR9};
  std::uint16_t registers = 0;
  for (std::size_t index = 0; index < function.parameters.size(); ++index) {
    // The flags are an int, and the rest of their register is anything.
    if (function.parameters[index] != 'f') registers |= 1U << kArguments.at(index);
  }
  return registers;
}

}  // namespace

Allocator::Allocator(tool::Process& owner, CallContexts& stacks, Heap::Settings settings)
    : process(owner),
      contexts(stacks),
      heap(owner.space, std::move(settings)),
      names_(allocator_functions().size()),
      finder_(owner.options) {
  process.heap_in_use = [this] { return heap.bytes_in_use(); };
}

void Allocator::on_thread_start(AllocatorThread& state, const guest::Thread* parent) {
  state = {.cache = heap.open_cache()};
  if (parent == nullptr) process.load_support_object(libexec_path("mylna-intercepts.so"));
}

void Allocator::link_guest_object(const guest::Module& module, const debuginfo::ElfImage& image) {
  if (module.role == guest::Module::Role::kOurs) {
    std::unordered_map<std::string_view, Address> addresses;
    image.for_each_symbol(
        [&](const debuginfo::ElfSymbol& symbol) { addresses[symbol.name] = symbol.value + module.bias; });
    failure_exit_ = addresses["fail_allocation"];
    errno_location_slot_ = addresses["libc_errno_location"];
    for (std::size_t index = 0; index < names_.size(); ++index)
      names_[index] = addresses[allocator_functions()[index].symbol];
  } else if (is_c_library(module, image) && guest::read<Address>(errno_location_slot_) == 0) {
    image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
      if (symbol.unversioned_name() == "__errno_location")
        guest::write(errno_location_slot_, symbol.value + module.bias);
    });
  }
}

ModuleAllocators Allocator::intercept(const guest::Module& module, const debuginfo::ElfImage& image,
                                      void* hooks, HelperChoice helper_for) {
  const std::lock_guard lock(mutex_);
  link_guest_object(module, image);
  ModuleAllocators result = finder_.find(module, image);
  result.hides_operators ? hiding_operators_.add(module.range) : hiding_operators_.remove(module.range);
  for (const FoundAllocator& found : result.functions) {
    const AllocatorFunction& function = allocator_functions()[found.function];
    const Entry& entry = entries_.emplace_back(
        Entry{this, hooks, &function, found, names_[found.function], argument_registers(function)});
    const bool is_traced = process.options.trace_malloc && found.replacement == 0;
    process.translations->intercept(found.address,
                                    {helper_for(function, is_traced), address_of(&entry), found.replacement});
  }
  if (!result.functions.empty() && module.role != guest::Module::Role::kOurs &&
      !module.soname.starts_with("libstdc++")) {
    intercept_arena_calls(*this, module, image);
  }
  return result;
}

report::Stack Allocator::stack_of(StackId stack) const {
  report::Stack entries;
  for (const Address pc : contexts.trace(stack)) entries.push_back(process.stack_entry(pc));
  return entries;
}

report::Stack Allocator::stack_of(StackId callers, std::uint8_t function) const {
  report::Stack stack = stack_of(callers);
  stack.insert(stack.begin(), process.stack_entry(names_[function]));
  if (stack.size() > std::max(process.reporter.frames_to_record(), 1U)) stack.pop_back();
  return stack;
}

bool Allocator::hides_operators(Address pc) const {
  const std::lock_guard lock(mutex_);
  return hiding_operators_.contains(Range::sized(pc, 1));
}

}  // namespace mylna::toolkit
