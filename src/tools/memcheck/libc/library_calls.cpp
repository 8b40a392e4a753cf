#include "tools/memcheck/libc/library_calls.h"

#include <malloc.h>

#include "guest/memory.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

// The C library's own arena is empty. The result goes where the hidden first argument points.
template <class Info>
void tell_heap_use(guest::Thread& thread, const tool::Site& site) {
  Info info{};
  const Address result = thread.argument(0);
  if (!guest::write(result, info)) return tool::decline(thread, site);
  checker().process.translations->return_through_dispatcher(thread);
  {
    const guest::StoppedWorld stopped(checker().process.world, thread);
    std::uint64_t bytes = 0;
    checker().heap.for_each_live([&bytes](const toolkit::HeapBlock& block) { bytes += block.size; });
    using Field = decltype(info.arena);
    const std::uint64_t footprint = checker().heap.footprint();
    info.arena = static_cast<Field>(footprint);
    info.uordblks = static_cast<Field>(bytes);
    info.fordblks = static_cast<Field>(footprint - bytes);
  }
  guest::write(result, info);
  shadow::define_addressable(Range::sized(result, sizeof info));
  thread.gpr(x86::kRax) = result;
  registers_of(thread).define(x86::kRax);
}

}  // namespace

void intercept_library_calls(const guest::Module& allocator, const debuginfo::ElfImage& image) {
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    if (symbol.kind != debuginfo::SymbolKind::kFunction || !symbol.name.starts_with("ma")) return;
    const std::string_view name = symbol.unversioned_name();
    const tool::Helper helper = name == "mallinfo"    ? tell_heap_use<struct mallinfo>
                                : name == "mallinfo2" ? tell_heap_use<struct mallinfo2>
                                                      : tool::Helper{};
    if (helper != nullptr) checker().process.translations->intercept(symbol.value + allocator.bias, {helper});
  });
}

}  // namespace mylna::memcheck
