#include "toolkit/strings/observed_strings.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <cwchar>

#include "guest/layout.h"

namespace mylna::toolkit {
namespace {

constexpr std::uint64_t kUnbounded = ~0ULL >> 1;

// Each operation gives the function's result, or nothing if the guest's version must run.
class ObservedCall {
 public:
  using Result = std::optional<std::uint64_t>;

  ObservedCall(const guest::Thread& thread, const tool::Process& process)
      : thread_(thread),
        process_(process),
        a_(thread.argument(0)),
        b_(thread.argument(1)),
        c_(thread.argument(2)) {}

  template <bool kBounded>
  Result length() {
    const std::uint64_t limit = kBounded ? std::min(b_, kUnbounded) : kUnbounded;
    const std::uint64_t found = kBounded ? strnlen(text(a_), limit) : std::strlen(text(a_));
    effects.read[0] = Range::sized(a_, std::min(found + 1, limit));
    return found;
  }

  template <bool kGivesEnd>
  Result find_first() {
    const char* found = strchrnul(text(a_), static_cast<char>(b_));
    effects.read[0] = {a_, address_of(found) + 1};
    return kGivesEnd || *found == static_cast<char>(b_) ? address_of(found) : 0;
  }

  Result find_last() {
    length<false>();
    return address_of(std::strrchr(text(a_), static_cast<char>(b_)));
  }

  Result find_byte() {
    const Address found = address_of(std::memchr(text(a_), static_cast<int>(b_), c_));
    effects.read[0] = {a_, found != 0 ? found + 1 : a_ + c_};
    return found;
  }

  template <bool kEndsAtZero, bool kBounded>
  Result compare() {
    if (b_ >= guest::kGuestEnd) return std::nullopt;
    const std::uint64_t limit = kBounded ? c_ : kUnbounded;
    const std::uint8_t* const left = pointer_to(a_);
    const std::uint8_t* const right = pointer_to(b_);
    std::uint64_t done = 0;
    if constexpr (!kEndsAtZero) {
      constexpr std::uint64_t kStep = 16;
      while (limit - done >= kStep && std::memcmp(left + done, right + done, kStep) == 0) done += kStep;
    }
    while (done < limit && left[done] == right[done] && !(kEndsAtZero && left[done] == 0)) ++done;
    const std::uint64_t size = done < limit ? done + 1 : done;
    effects.read = {Range::sized(a_, size), Range::sized(b_, size)};
    if (!kEndsAtZero && (a_ | b_) % sizeof(Address) == 0 && done < align_down(limit, sizeof(Address)))
      effects.unequal_word = align_down(done, sizeof(Address));
    return done < limit ? static_cast<std::uint32_t>(left[done] - right[done]) : 0;
  }

  Result fill() {
    if (!guest::in_guest_space(a_, c_)) return std::nullopt;
    effects.written = Range::sized(a_, c_);
    return address_of(std::memset(text(a_), static_cast<int>(b_), c_));
  }

  template <bool kGivesEnd>
  Result copy() {
    if (!guest::in_guest_space(a_, c_) || !guest::in_guest_space(b_, c_)) return std::nullopt;
    effects = {{Range::sized(b_, c_)}, Range::sized(a_, c_), c_};
    // The guest's version starts again after a fault, and must find the source as it was.
    if (effects.written.overlaps(effects.read[0]) &&
        page_down(std::min(a_, b_)) != page_down(std::max(a_, b_) + c_ - 1) &&
        !(process_.space.allows(effects.written, PROT_WRITE) &&
          process_.space.allows(effects.read[0], PROT_READ))) {
      return std::nullopt;
    }
    std::memmove(text(a_), text(b_), c_);
    return kGivesEnd ? a_ + c_ : a_;
  }

  template <Result (ObservedCall::*kUnchecked)()>
  Result fortified() {
    return c_ <= thread_.argument(3) ? (this->*kUnchecked)() : std::nullopt;
  }

  template <class Char, bool kBounded, bool kGivesEnd>
  Result copy_text() {
    // The host's wide functions count on alignment.
    if (b_ >= guest::kGuestEnd || (a_ | b_) % sizeof(Char) != 0 || (kBounded && c_ >= guest::kGuestEnd))
      return std::nullopt;
    const std::uint64_t limit = kBounded ? c_ : guest::kGuestEnd;
    const std::uint64_t count =
        sizeof(Char) == 1 ? strnlen(text(b_), limit) : wcsnlen(pointer_to<wchar_t>(b_), limit);
    const std::uint64_t size = count * sizeof(Char);
    const std::uint64_t read = std::min(count + 1, limit) * sizeof(Char);
    const std::uint64_t written = kBounded ? limit * sizeof(Char) : read;
    effects = {{Range::sized(b_, read)}, Range::sized(a_, written), read};
    if (!guest::in_guest_space(a_, written) || effects.written.overlaps(effects.read[0])) return std::nullopt;
    std::memcpy(text(a_), text(b_), size);
    std::memset(text(a_ + size), 0, written - size);
    return kGivesEnd ? a_ + size : a_;
  }

  StringEffects effects;

 private:
  static char* text(Address address) { return pointer_to<char>(address); }

  const guest::Thread& thread_;
  const tool::Process& process_;
  const std::uint64_t a_, b_, c_;  // the arguments
};

template <ObservedCall::Result (ObservedCall::*kOperation)()>
[[gnu::flatten]] void observe(guest::Thread& thread, const tool::Site& site) {
  const auto& intercepted = site.data_as<tool::InterceptedCall>();
  const auto& watch = *pointer_to<const ObservedStrings::Watch>(intercepted.data);
  if (thread.argument(0) >= guest::kGuestEnd) return tool::decline(thread, site);
  ObservedCall call(thread, watch.process);
  thread.fault_escape = intercepted.declined;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const ObservedCall::Result result = (call.*kOperation)();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  thread.fault_escape = nullptr;
  if (!result) return tool::decline(thread, site);
  watch.observer.on_string_call(thread, call.effects);
  thread.gpr(x86::kRax) = *result;
}

using Observed = ObservedCall;
constexpr std::pair<std::string_view, tool::Helper> kObservedFunctions[] = {
    {"strlen", observe<&Observed::length<false>>},
    {"strnlen", observe<&Observed::length<true>>},
    {"index", observe<&Observed::find_first<false>>},
    {"strchrnul", observe<&Observed::find_first<true>>},
    {"rindex", observe<&Observed::find_last>},
    {"memchr", observe<&Observed::find_byte>},
    {"strcmp", observe<&Observed::compare<true, false>>},
    {"strncmp", observe<&Observed::compare<true, true>>},
    {"bcmp", observe<&Observed::compare<false, true>>},
    {"memset", observe<&Observed::fill>},
    {"memmove", observe<&Observed::copy<false>>},
    {"memcpy", observe<&Observed::copy<false>>},
    {"mempcpy", observe<&Observed::copy<true>>},
    {"__memset_chk", observe<&Observed::fortified<&Observed::fill>>},
    {"__memmove_chk", observe<&Observed::fortified<&Observed::copy<false>>>},
    {"__memcpy_chk", observe<&Observed::fortified<&Observed::copy<false>>>},
    {"__mempcpy_chk", observe<&Observed::fortified<&Observed::copy<true>>>},
    {"strcpy", observe<&Observed::copy_text<char, false, false>>},
    {"stpcpy", observe<&Observed::copy_text<char, false, true>>},
    {"strncpy", observe<&Observed::copy_text<char, true, false>>},
    {"stpncpy", observe<&Observed::copy_text<char, true, true>>},
    {"wcscpy", observe<&Observed::copy_text<wchar_t, false, false>>},
    {"wcpcpy", observe<&Observed::copy_text<wchar_t, false, true>>},
    {"wcsncpy", observe<&Observed::copy_text<wchar_t, true, false>>},
    {"wcpncpy", observe<&Observed::copy_text<wchar_t, true, true>>},
};

}  // namespace

void ObservedStrings::on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image) {
  functions_.on_module_loaded(module, image);
  if (module.role != guest::Module::Role::kOurs) return;
  for (const auto& [name, helper] : kObservedFunctions)
    watch_.process.translations->intercept(functions_.address_of(name), {helper, address_of(&watch_)});
}

}  // namespace mylna::toolkit
