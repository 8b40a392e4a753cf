#include "toolkit/heap/allocator_trace.h"

#include <fmt/core.h>

#include "guest/memory.h"

namespace mylna::toolkit {
namespace {

std::string call_text(const AllocatorFunction& function, const guest::Thread& thread) {
  // Valgrind's lines have no space in the calls that count elements or reallocate.
  const bool is_tight = function.count != AllocatorFunction::kNo ||
                        function.operation == AllocatorFunction::Operation::kReallocate;
  std::string text = fmt::format("{}(", function.symbol);
  for (std::size_t index = 0; index < function.parameters.size(); ++index) {
    const std::uint64_t value = thread.argument(static_cast<int>(index));
    if (index != 0) text += is_tight ? "," : ", ";
    switch (function.parameters[index]) {
      case 'p':
      case 'r':
      case 'h':
      case 't': text += fmt::format("0x{:X}", value); break;
      case 'f': text += std::to_string(static_cast<int>(value)); break;
      default: text += std::to_string(value);
    }
  }
  return text + ')';
}

}  // namespace

void trace_allocator_call(const report::Log& log, const AllocatorFunction& function, tool::Helper serve,
                          guest::Thread& thread, const tool::Site& site) {
  using enum AllocatorFunction::Operation;
  const std::string call = call_text(function, thread);
  // Before the block can be another thread's, so that the lines of one address are in order.
  if (function.operation == kFree) log.debug(call);
  const Address first = thread.argument(0);
  const std::uint8_t* const returns = site.resume;
  serve(thread, site);
  std::uint64_t result = thread.resume == returns ? thread.gpr(x86::kRax) : 0;
  if (function.has(AllocatorFunction::kStoresResult))
    result = result == 0 ? guest::read<Address>(first).value_or(0) : 0;
  if (function.operation == kAllocate || function.operation == kReallocate)
    log.debug(fmt::format("{} = 0x{:X}", call, result));
  if (function.operation == kUsableSize) log.debug(fmt::format("{} = {}", call, result));
}

}  // namespace mylna::toolkit
