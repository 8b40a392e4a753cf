#include "tools/memcheck/client_requests.h"

#include <fmt/core.h>

#include "guest/memory.h"
#include "tools/memcheck/addresses.h"
#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/heap/client_blocks.h"
#include "tools/memcheck/leaks/leak_commands.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/origins.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

using guest::Thread;
using tool::ClientRequest;

enum class RequestCode : std::uint64_t {
  kMallocLike = 0x1301,
  kFreeLike,
  kCreatePool,
  kDestroyPool,
  kPoolAllocate,
  kPoolFree,
  kTrimPool,
  kMovePool,
  kChangeChunk,
  kPoolExists,
  kResizeInPlace,

  kMakeNoAccess = 'M' << 24 | 'C' << 16,
  kMakeUndefined,
  kMakeDefined,
  kDiscardName,
  kCheckAddressable,
  kCheckDefined,
  kCheckLeaks,
  kCountLeakedBytes,
  kGetBits,
  kSetBits,
  kNameBlock,
  kMakeDefinedIfAddressable,
  kCountLeakedBlocks,
  kEnableAddressErrors,
  kDisableAddressErrors,
};

Range requested_range(Address start, std::uint64_t size) {
  return Range::sized(start, std::min(size, ~start));
}

toolkit::StackId request_stack(Thread& thread) {
  return checker().contexts.with_top(checker().contexts.capture(thread), thread.regs.rip);
}

void note_client_origin(Thread& thread, Range range) {
  if (!checker().options.track_origins || range.empty()) return;
  const Origin origin = origins::of_client_request(thread);
  for (const guest::Mapping& mapping : checker().process.space.within(range))
    origins::store(thread, mapping.range, origin);
}

// The result is the first bad address, or 0.
Address check_memory(Thread& thread, Range range, bool for_definedness) {
  const Address unaddressable = first_inaccessible(thread, range, PROT_READ);
  const Address undefined = for_definedness ? first_not_defined(thread, range) : unaddressable;
  const auto complain = [&](Address address, std::string_view fault) {
    submit_error(thread, findings::Kind::kClientCheck, 0, fault, [&](report::Report& report) {
      report.facts.fault = fault;
      report.notes = describe_address(thread, address);
      if (address == unaddressable || !checker().options.track_origins) return;
      origins::describe(origins::load(thread, address), report.notes);
    });
  };
  if (undefined < unaddressable && checker().options.undef_value_errors) complain(undefined, "Uninitialised");
  if (unaddressable < range.end) complain(unaddressable, "Unaddressable");
  return undefined < range.end ? undefined : 0;
}

std::uint64_t transfer_bits(Thread& thread, Range range, Address buffer, bool sets) {
  constexpr std::uint64_t kTransferred = 1, kUnaddressable = 3;
  const Range bits = requested_range(buffer, range.size());
  if (range.empty()) return kTransferred;
  if (first_inaccessible(thread, range, PROT_NONE) != range.end ||
      first_inaccessible(thread, bits, sets ? PROT_READ : PROT_WRITE) != buffer + range.size())
    return kUnaddressable;
  for (std::uint64_t offset = 0; offset < range.size(); ++offset) {
    if (sets) {
      shadow::set_bits_at(range.start + offset, guest::read<std::uint8_t>(buffer + offset).value_or(0));
    } else {
      guest::write(buffer + offset, shadow::bits_at(range.start + offset));
    }
  }
  sets ? note_client_origin(thread, range) : shadow::fill(bits, shadow::kDefined);
  return kTransferred;
}

void report_unknown_pool(Thread& thread, Address anchor) {
  submit_error(thread, findings::Kind::kInvalidMemPool, 0, {},
               [&](report::Report& report) { report.notes = describe_address(thread, anchor); });
}

void serve_pool_request(Thread& thread, RequestCode code, const ClientRequest& request) {
  using enum RequestCode;
  ClientBlocks& blocks = client_blocks();
  const Address anchor = request[1];
  const Range range = requested_range(request[2], request[3]);
  bool known = false;
  switch (code) {
    case kDestroyPool: known = blocks.destroy_pool(anchor); break;
    case kMovePool: known = blocks.move_pool(anchor, request[2]); break;
    case kTrimPool: known = blocks.trim_pool(anchor, range, request_stack(thread)); break;
    case kPoolFree: known = blocks.free_chunk(anchor, range.start, request_stack(thread)); break;
    case kChangeChunk:
      known = blocks.change_chunk(anchor, range.start, requested_range(request[3], request[4]));
      break;
    default:
      known = blocks.add_chunk(anchor, range, request_stack(thread));
      if (known) note_client_origin(thread, range);
  }
  if (known) return;
  blocks.has_pool(anchor) ? report_error(thread, InvalidFree{range.start})
                          : report_unknown_pool(thread, anchor);
}

void create_pool(const ClientRequest& request) {
  constexpr std::uint64_t kAutoFree = 1;
  const auto red_zone = static_cast<std::uint32_t>(request[2]);
  if (client_blocks().create_pool(request[1], {red_zone, request[3] != 0, (request[4] & kAutoFree) != 0}))
    return;
  checker().process.log.print(fmt::format("Warning: there is a memory pool at {:#x} already", request[1]));
}

void switch_address_errors(Thread& thread, Range range, bool on) {
  const guest::StoppedWorld stopped(checker().process.world, thread);
  on ? checker().ignored.remove(range) : checker().ignored.add(range);
}

}  // namespace

void make_memory(Thread& thread, Range range, Marking marking) {
  switch (marking) {
    case Marking::kNoAccess: return mark_memory(range, shadow::kNoAccess);
    case Marking::kDefined: return mark_memory(range, shadow::kDefined);
    case Marking::kUndefined:
      mark_memory(range, shadow::kUndefined);
      return note_client_origin(thread, range);
    case Marking::kDefinedIfAddressable:
      if (range.empty()) return;
      for (const guest::Mapping& mapping : checker().process.space.within(range))
        shadow::define_addressable(mapping.range);
  }
}

Address first_not_defined(Thread& thread, Range range) {
  checker().process.collect_kernel_writes(thread);
  const Range addressable{range.start, first_inaccessible(thread, range, PROT_READ)};
  for (Address next = range.start; next < addressable.end; ++next) {
    next += shadow::defined_prefix(next, addressable.end - next);
    if (next == addressable.end || !checker().options.track_origins ||
        !bounds::is_dangling(origins::load(thread, next)))
      return next;
  }
  return addressable.empty() ? range.start : addressable.end;
}

std::optional<std::uint64_t> serve_client_request(Thread& thread, const ClientRequest& request) {
  using enum RequestCode;
  constexpr std::uint64_t kMarked = ~std::uint64_t{0};
  const Range range = requested_range(request[1], request[2]);
  ClientBlocks& blocks = client_blocks();
  switch (const auto code = static_cast<RequestCode>(request[0])) {
    case kMakeNoAccess: make_memory(thread, range, Marking::kNoAccess); return kMarked;
    case kMakeUndefined: make_memory(thread, range, Marking::kUndefined); return kMarked;
    case kMakeDefined: make_memory(thread, range, Marking::kDefined); return kMarked;
    case kMakeDefinedIfAddressable:
      make_memory(thread, range, Marking::kDefinedIfAddressable);
      return kMarked;
    case kCheckAddressable:
    case kCheckDefined: return range.empty() ? 0 : check_memory(thread, range, code == kCheckDefined);
    case kGetBits:
    case kSetBits:
      return transfer_bits(thread, requested_range(request[1], request[3]), request[2], code == kSetBits);
    case kNameBlock:
      return blocks.add_name(range, guest::read_string(request[3]).value_or("block"), request_stack(thread));
    case kDiscardName: return blocks.discard_name(request[2]) ? 0 : 1;
    case kEnableAddressErrors:
    case kDisableAddressErrors: switch_address_errors(thread, range, code == kEnableAddressErrors); return 1;
    case kCheckLeaks: check_leaks_on_request(thread, request[1] != 0, request[2]); break;
    case kCountLeakedBytes:
    case kCountLeakedBlocks: {
      const auto counts = last_leak_counts(code == kCountLeakedBlocks);
      for (std::size_t index = 0; index < counts.size(); ++index)
        guest::write(request[index + 1], counts[index]);
      break;
    }

    case kMallocLike:
      if (range.start == 0) break;
      blocks.add_block({range, request_stack(thread), 0, static_cast<std::uint32_t>(request[3])},
                       request[4] != 0);
      if (request[4] == 0) note_client_origin(thread, range);
      break;
    case kFreeLike:
      if (range.start != 0 &&
          !blocks.free_block(range.start, static_cast<std::uint32_t>(request[2]), request_stack(thread)))
        report_error(thread, InvalidFree{range.start});
      break;
    case kResizeInPlace:
      if (!blocks.resize_block(range, request[3], static_cast<std::uint32_t>(request[4])))
        report_error(thread, InvalidFree{range.start});
      break;
    case kCreatePool: create_pool(request); break;
    case kPoolExists: return blocks.has_pool(request[1]);
    case kDestroyPool:
    case kPoolAllocate:
    case kPoolFree:
    case kTrimPool:
    case kMovePool:
    case kChangeChunk: serve_pool_request(thread, code, request); break;
    default: return std::nullopt;
  }
  return 0;
}

}  // namespace mylna::memcheck
