#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/confinement/seccomp_filter.h"
#include "os/kernel.h"

// The guest's seccomp filters are run here, on the calls as the guest made them, so that they refuse none of
// the runtime's. The kernel gets each filter without its refusals. It thus checks the filter and the caller's
// rights, shows the mode, and serves tracers and listeners.
namespace mylna::os {

// A thread's newest filter. It is never freed, since threads and processes share it.
struct SeccompChain {
  const SeccompChain* older;
  SeccompFilter filter;  // empty for strict mode
  std::size_t depth;
};
// A new thread takes its parent's.
inline thread_local constinit const SeccompChain* seccomp_chain = nullptr;

// The call's result, if a filter refuses it.
std::optional<long> apply_seccomp(Thread& thread, const Call& call);
// The result, if the call turns seccomp on.
std::optional<long> enter_seccomp(Thread& thread, const Call& call);

// For an exec that is not followed, the oldest first. Only the exec itself may come after enforcing them.
std::vector<SeccompFilter> refusing_filters();
long enforce_filters(const std::vector<SeccompFilter>& filters);

// For one that is followed: a text for each filter, the oldest first.
std::vector<std::string> encoded_filters();
void inherit_filter(std::string_view encoded);

}  // namespace mylna::os
