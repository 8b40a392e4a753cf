#include "toolkit/heap/arena_calls.h"

#include <malloc.h>

#include "guest/memory.h"

namespace mylna::toolkit {
namespace {

Allocator& allocator_of(const tool::Site& site) {
  return *pointer_to<Allocator>(site.data_as<tool::InterceptedCall>().data);
}

void return_from_arena_call(const tool::Process& process, guest::Thread& thread, std::uint64_t result) {
  thread.gpr(x86::kRax) = result;
  process.tool->on_register_written(thread, x86::kRax);
}

template <int kResult>
void change_nothing(guest::Thread& thread, const tool::Site& site) {
  return_from_arena_call(allocator_of(site).process, thread, kResult);
}

// The result goes where the hidden first argument points.
template <class Info>
void tell_heap_use(guest::Thread& thread, const tool::Site& site) {
  const Allocator& allocator = allocator_of(site);
  tool::Process& process = allocator.process;
  Info info{};
  const Address result = thread.argument(0);
  if (!guest::write(result, info)) return tool::decline(thread, site);
  process.translations->return_through_dispatcher(thread);
  {
    const guest::StoppedWorld stopped(process.world, thread);
    std::uint64_t bytes = 0;
    allocator.heap.for_each_live([&bytes](const HeapBlock& block) { bytes += block.size; });
    using Field = decltype(info.arena);
    const std::uint64_t footprint = allocator.heap.footprint();
    info.arena = static_cast<Field>(footprint);
    info.uordblks = static_cast<Field>(bytes);
    info.fordblks = static_cast<Field>(footprint - bytes);
  }
  guest::write(result, info);
  process.tool->on_memory_written(Range::sized(result, sizeof info));
  return_from_arena_call(process, thread, result);
}

}  // namespace

void intercept_arena_calls(Allocator& allocator, const guest::Module& module,
                           const debuginfo::ElfImage& image) {
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    if (symbol.kind != debuginfo::SymbolKind::kFunction || !symbol.name.starts_with("mall")) return;
    const std::string_view name = symbol.unversioned_name();
    const tool::Helper helper = name == "mallinfo"      ? tell_heap_use<struct mallinfo>
                                : name == "mallinfo2"   ? tell_heap_use<struct mallinfo2>
                                : name == "mallopt"     ? change_nothing<1>
                                : name == "malloc_trim" ? change_nothing<0>
                                                        : tool::Helper{};
    if (helper != nullptr)
      allocator.process.translations->intercept(symbol.value + module.bias, {helper, address_of(&allocator)});
  });
}

}  // namespace mylna::toolkit
