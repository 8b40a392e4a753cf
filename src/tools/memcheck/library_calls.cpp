#include "tools/memcheck/library_calls.h"

#include <malloc.h>
#include <ucontext.h>

#include "guest/memory.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/shadow.h"
#include "tools/memcheck/stack_marks.h"

namespace mylna::memcheck {
namespace {

// The C library's own arena is empty. The result goes where the hidden first argument points.
template <class Info>
void tell_heap_use(guest::Thread& thread, const tool::Site& site) {
  Info info{};
  {
    const guest::StoppedWorld stopped(checker().process.world, thread);
    std::uint64_t bytes = 0;
    checker().heap.for_each_live([&bytes](const tool::HeapBlock& block) { bytes += block.size; });
    info.arena = info.uordblks = static_cast<decltype(info.arena)>(bytes);
  }
  const Address result = thread.argument(0);
  if (!guest::write(result, info)) return tool::decline(thread, site);
  shadow::define_addressable(Range::sized(result, sizeof info));
  thread.gpr(x86::kRax) = result;
  registers_of(thread).define(x86::kRax);
}

void note_coroutine_stack(guest::Thread& thread, const tool::Site& site) {
  tool::decline(thread, site);
  const auto stack = guest::read<stack_t>(thread.argument(0) + offsetof(ucontext_t, uc_stack));
  if (!stack || !guest::in_guest_space(address_of(stack->ss_sp), stack->ss_size)) return;
  const Range range = Range::sized(address_of(stack->ss_sp), stack->ss_size);
  if (!range.contains(thread.sp())) mark_own_stack(range);
}

}  // namespace

void intercept_library_calls(const guest::Module& c_library, const debuginfo::ElfImage& image) {
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    if (symbol.kind != debuginfo::SymbolKind::kFunction || !symbol.name.starts_with("ma")) return;
    const std::string_view name = symbol.unversioned_name();
    const tool::Helper helper = name == "mallinfo"      ? tell_heap_use<struct mallinfo>
                                : name == "mallinfo2"   ? tell_heap_use<struct mallinfo2>
                                : name == "makecontext" ? note_coroutine_stack
                                                        : tool::Helper{};
    if (helper != nullptr) checker().process.translations->intercept(symbol.value + c_library.bias, {helper});
  });
}

}  // namespace mylna::memcheck
