#include "runtime/requested_calls.h"

#include <mutex>
#include <vector>

#include "guest/layout.h"
#include "guest/memory.h"
#include "guest/vector_state.h"
#include "os/signals/signals.h"
#include "report/error_switch.h"

namespace mylna::runtime {
namespace {

using guest::Thread;
using tool::ClientRequest;

struct SuspendedRequest {
  guest::Registers registers;
  std::vector<std::uint8_t> extended;
};
thread_local std::vector<SuspendedRequest> suspended_requests;
constexpr Address kEndOfRequestedCall = guest::kGuestEnd - 1;

void end_requested_call(Thread& thread, const tool::Site& site) {
  if (suspended_requests.empty()) return os::raise_fault(thread, SIGSEGV, SEGV_MAPERR, site.pc);
  const std::uint64_t result = thread.gpr(x86::kRax);
  guest::load_extended_image(thread, suspended_requests.back().extended);
  thread.regs = suspended_requests.back().registers;
  suspended_requests.pop_back();
  --report::errors_disabled;
  thread.gpr(x86::kRdx) = result;
  for (int index = 0; index < x86::kGprCount; ++index)
    os::tool().on_register_written(thread, x86::Gpr(index));
  thread.redirect(thread.regs.rip);
}

}  // namespace

void begin_requested_call(Thread& thread, const ClientRequest& request) {
  const Address sp = align_down(thread.sp() - guest::kRedZone, 16) - 8;
  if (!guest::write(sp, kEndOfRequestedCall)) return os::raise_fault(thread, SIGSEGV, SEGV_MAPERR, sp);
  os::tool().on_memory_written(Range::sized(sp, 8));
  static std::once_flag once;
  std::call_once(once,
                 [] { os::process().translations->intercept(kEndOfRequestedCall, {end_requested_call}); });
  const auto image = guest::extended_image(thread);
  suspended_requests.push_back({thread.regs, {image.begin(), image.end()}});
  ++report::errors_disabled;
  thread.calls.push(thread.regs.rip, sp);
  thread.gpr(x86::kRsp) = sp;
  thread.gpr(x86::kRdi) = thread.number;
  thread.gpr(x86::kRsi) = request[2];
  thread.gpr(x86::kRdx) = request[3];
  thread.gpr(x86::kRcx) = request[4];
  thread.redirect(request[1]);
}

}  // namespace mylna::runtime
