#include "runtime/client_requests.h"

#include "guest/memory.h"
#include "os/kernel.h"

namespace mylna::runtime {
namespace {

// The codes of valgrind.h.
enum Request : std::uint64_t {
  kRunningOnValgrind = 0x1001,
  kDiscardTranslations = 0x1002,
  kCountErrors = 0x1201
};

}  // namespace

std::optional<std::uint64_t> handle_client_request(guest::Thread& thread) {
  const auto request = guest::read<tool::ClientRequest>(thread.gpr(x86::kRax));
  if (!request) return std::nullopt;
  switch ((*request)[0]) {
    case kRunningOnValgrind: return 1;
    case kDiscardTranslations:
      os::process().translations->invalidate(Range::sized((*request)[1], (*request)[2]));
      return 0;
    case kCountErrors: return os::process().reporter.counts().errors;
    default: return os::tool().on_client_request(thread, *request);
  }
}

}  // namespace mylna::runtime
