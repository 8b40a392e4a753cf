#include "tools/memcheck/libc/string_calls.h"

#include <cstring>
#include <cwchar>

#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/origins.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

// Nothing: the guest's version must run.
using Answer = std::optional<std::uint64_t>;
constexpr std::uint64_t kNoLimit = ~0ULL >> 1;

struct StringFunction {
  std::string_view name;  // in our object
  tool::Helper helper;
};

struct StringCall {
  guest::Thread& thread;
  std::string_view name;
  std::uint64_t a, b, c;  // the arguments
};

char* text_at(Address address) { return pointer_to<char>(address); }
bool is_defined(Address start, std::uint64_t size) {
  return guest::in_guest_space(start, size) && shadow::is_defined(start, size);
}

// For bytes that the function reads. The guest's version knows nothing of bounds, so they are judged here.
bool is_readable(Address start, std::uint64_t size) {
  bounds::check_range(start, size, false);
  return is_defined(start, size);
}

Answer if_readable(Address start, std::uint64_t size, std::uint64_t result) {
  return is_readable(start, size) ? Answer(result) : std::nullopt;
}

// The number of bytes before the terminator or the limit, if all that are read are in order.
Answer checked_length(Address text, std::uint64_t limit = kNoLimit) {
  const std::uint64_t length = limit == kNoLimit ? std::strlen(text_at(text)) : strnlen(text_at(text), limit);
  return if_readable(text, std::min(length + 1, limit), length);
}

bool is_addressable(guest::Thread& thread, Address start, std::uint64_t size) {
  if (!guest::in_guest_space(start, size) || is_below_stack(thread, start)) return false;
  if (size < shadow::kLazyBytes) return !shadow::has_reserved(start, size);
  return first_inaccessible(thread, Range::sized(start, size), PROT_READ) == start + size;
}

// Makes the bytes defined, if they may be written.
bool claim(guest::Thread& thread, Address start, std::uint64_t size) {
  bounds::check_range(start, size, true);
  if (size < shadow::kLazyBytes && is_defined(start, size)) return true;
  if (!is_addressable(thread, start, size)) return false;
  shadow::fill(Range::sized(start, size), shadow::kDefined);
  return true;
}

void check_overlap(const StringCall& call, std::uint64_t to_size, std::uint64_t from_size,
                   Answer shown_size = std::nullopt) {
  if (to_size == 0 || from_size == 0 ||
      !Range::sized(call.a, to_size).overlaps(Range::sized(call.b, from_size))) [[likely]]
    return;
  std::uint8_t* const escape = std::exchange(call.thread.fault_escape, nullptr);
  report_error(call.thread, Overlap{call.name.starts_with("__") ? call.name.substr(2) : call.name, call.a,
                                    call.b, shown_size});
  call.thread.fault_escape = escape;
}

Answer string_length(const StringCall& call) { return checked_length(call.a); }
Answer bounded_length(const StringCall& call) { return checked_length(call.a, std::min(call.b, kNoLimit)); }

Answer wide_length(const StringCall& call) {
  const std::uint64_t length = std::wcslen(pointer_to<wchar_t>(call.a));
  return if_readable(call.a, (length + 1) * sizeof(wchar_t), length);
}

template <bool kGivesEnd>
Answer find_first(const StringCall& call) {
  const char* found = strchrnul(text_at(call.a), static_cast<char>(call.b));
  return if_readable(call.a, address_of(found) - call.a + 1,
                     kGivesEnd || *found == static_cast<char>(call.b) ? address_of(found) : 0);
}

Answer find_last(const StringCall& call) {
  return checked_length(call.a) ? Answer(address_of(std::strrchr(text_at(call.a), static_cast<char>(call.b))))
                                : std::nullopt;
}

Answer find_byte(const StringCall& call) {
  const Address found = address_of(std::memchr(text_at(call.a), static_cast<int>(call.b), call.c));
  return if_readable(call.a, found != 0 ? found - call.a + 1 : call.c, found);
}

Answer find_byte_unbounded(const StringCall& call) {
  return find_byte({call.thread, call.name, call.a, call.b, kNoLimit});
}

Answer find_last_byte(const StringCall& call) {
  if (!guest::in_guest_space(call.a, call.c)) return std::nullopt;
  const Address found = address_of(memrchr(text_at(call.a), static_cast<int>(call.b), call.c));
  const Address first = found != 0 ? found : call.a;
  return if_readable(first, call.a + call.c - first, found);
}

Answer find_text(const StringCall& call) {
  const Answer word = call.b < guest::kGuestEnd ? checked_length(call.b) : std::nullopt;
  if (!word) return std::nullopt;
  const Address found = address_of(std::strstr(text_at(call.a), text_at(call.b)));
  if (found == 0) return checked_length(call.a) ? Answer(0) : std::nullopt;
  return if_readable(call.a, found - call.a + *word, found);
}

template <bool kOfMembers, bool kGivesPointer = false>
Answer measure_span(const StringCall& call) {
  if (call.b >= guest::kGuestEnd || !checked_length(call.b)) return std::nullopt;
  const std::uint64_t length = kOfMembers ? std::strspn(text_at(call.a), text_at(call.b))
                                          : std::strcspn(text_at(call.a), text_at(call.b));
  return if_readable(call.a, length + 1,
                     !kGivesPointer                   ? length
                     : *text_at(call.a + length) != 0 ? call.a + length
                                                      : 0);
}

template <bool kEndsAtZero, bool kBounded>
Answer compare(const StringCall& call) {
  if (call.b >= guest::kGuestEnd) return std::nullopt;
  const std::uint64_t limit = kBounded ? call.c : kNoLimit;
  const auto load = [](const void* from) { return _mm_loadu_si128(static_cast<const __m128i*>(from)); };
  const auto fits_page = [](Address address) { return address % kPageSize <= kPageSize - 16; };
  const auto having_read = [&call](std::uint64_t size, std::uint32_t result) {
    for (const Address text : {call.a, call.b}) bounds::check_range(text, size, false);
    return result;
  };
  for (std::uint64_t done = 0; done < limit; ++done) {
    // Sixteen at a time, up to the first byte that differs, ends the string or has a shadow.
    while (done < limit && fits_page(call.a + done) && fits_page(call.b + done)) {
      const __m128i left = load(text_at(call.a + done));
      const __m128i odd =
          _mm_or_si128(_mm_xor_si128(left, load(text_at(call.b + done))),
                       _mm_or_si128(load(shadow::of(call.a + done)), load(shadow::of(call.b + done))));
      const int stops = (shadow::detail::equal_mask(odd, 0) ^ 0xFFFF) |
                        (kEndsAtZero ? shadow::detail::equal_mask(left, 0) : 0);
      done += stops != 0 ? __builtin_ctz(stops) : 16;
      if (stops != 0) break;
    }
    if (done >= limit) break;
    if ((*shadow::of(call.a + done) | *shadow::of(call.b + done)) != 0) return std::nullopt;
    const int left = *pointer_to(call.a + done);
    const int difference = left - *pointer_to(call.b + done);
    if (difference != 0 || (kEndsAtZero && left == 0)) return having_read(done + 1, difference);
  }
  return having_read(limit, 0);
}

Answer fill_memory(const StringCall& call) {
  if (!claim(call.thread, call.a, call.c)) return std::nullopt;
  return address_of(std::memset(text_at(call.a), static_cast<int>(call.b), call.c));
}

// Undefined bytes may be copied.
template <bool kMayOverlap, bool kGivesEnd = false>
Answer copy_memory(const StringCall& call) {
  // Compilers copy a structure onto itself with memcpy.
  if (!kMayOverlap && call.a != call.b) check_overlap(call, call.c, call.c, call.c);
  const bool overlaps = call.a - call.b + call.c < 2 * call.c;
  bounds::check_range(call.b, call.c, false);
  if (call.c < shadow::kLazyBytes && is_defined(call.b, call.c)) {
    if (!claim(call.thread, call.a, call.c)) return std::nullopt;
  } else {
    bounds::check_range(call.a, call.c, true);
    if (!is_addressable(call.thread, call.b, call.c) || !is_addressable(call.thread, call.a, call.c))
      return std::nullopt;
    // The guest's version starts again after a fault, and must find the source as it was.
    if (overlaps && !checker().process.space.allows(Range::sized(call.a, call.c), PROT_WRITE))
      return std::nullopt;
    if (checker().options.track_origins) origins::copy(call.thread, Range::sized(call.b, call.c), call.a);
    shadow::copy(Range::sized(call.b, call.c), call.a);
  }
  if (overlaps && call.c > kPageSize &&
      !checker().process.space.allows(Range::sized(call.a, call.c), PROT_WRITE))
    return std::nullopt;
  std::memmove(text_at(call.a), text_at(call.b), call.c);
  return kGivesEnd ? call.a + call.c : call.a;
}

template <Answer (*kUnchecked)(const StringCall&)>
Answer fortified(const StringCall& call) {
  return call.c <= call.thread.argument(3) ? kUnchecked(call) : std::nullopt;
}

enum TextCopy : std::uint8_t { kBounded = 1, kAppends = 2, kGivesEnd = 4 };

template <class Char>
std::uint64_t bytes_before_end(Address text, std::uint64_t limit) {
  if constexpr (sizeof(Char) == 1) return strnlen(text_at(text), limit);
  return wcsnlen(pointer_to<wchar_t>(text), limit / sizeof(Char)) * sizeof(Char);
}

// All sizes are in bytes.
template <int kHow, class Char = char>
Answer copy_text(const StringCall& call) {
  // The host's wide functions count on alignment.
  if (call.b >= guest::kGuestEnd || (call.a | call.b) % sizeof(Char) != 0) return std::nullopt;
  constexpr std::uint64_t kLongest = kNoLimit / sizeof(Char);
  const std::uint64_t limit = ((kHow & kBounded) != 0 ? std::min(call.c, kLongest) : kLongest) * sizeof(Char);
  const std::uint64_t kept = (kHow & kAppends) != 0 ? bytes_before_end<Char>(call.a, kNoLimit) : 0;
  const std::uint64_t length = bytes_before_end<Char>(call.b, limit);
  const std::uint64_t read = std::min(length + sizeof(Char), limit);
  const bool pads = (kHow & (kBounded | kAppends)) == kBounded;
  const std::uint64_t written = pads ? limit : length + sizeof(Char);
  check_overlap(call, kept + written, read, (kHow & kBounded) != 0 ? Answer(call.c) : std::nullopt);
  if (((kHow & kAppends) != 0 && !is_readable(call.a, kept + sizeof(Char))) || !is_readable(call.b, read) ||
      !claim(call.thread, call.a + kept, written)) {
    return std::nullopt;
  }
  std::memmove(text_at(call.a + kept), text_at(call.b), length);
  std::memset(text_at(call.a + kept + length), 0, written - length);
  return (kHow & kGivesEnd) != 0 ? call.a + length : call.a;
}

// The low byte of an `int` argument that stands for a character is all that counts.
enum Arguments : std::uint8_t { kOne = 1, kTwo = 2, kThree = 3, kSecondIsByte = 4 };

template <Answer (*kAnswer)(const StringCall&), int kArguments>
[[gnu::flatten]] void serve(guest::Thread& thread, const tool::Site& site) {
  const Stopwatch watch(state_of(thread).activities, kStrings);
  const auto& intercepted = site.data_as<tool::InterceptedCall>();
  RegisterShadow& registers = registers_of(thread);
  constexpr int kCount = kArguments & 3;
  constexpr std::uint64_t kSlots =
      slot_bit(x86::kRdi) | (kCount >= 2 ? slot_bit(x86::kRsi) : 0) | (kCount >= 3 ? slot_bit(x86::kRdx) : 0);
  std::uint64_t dirty = registers.dirty & kSlots;
  if ((kArguments & kSecondIsByte) != 0 && dirty != 0 && (registers.of(x86::kRsi) & 0xFF) == 0)
    dirty &= ~slot_bit(x86::kRsi);
  if (dirty != 0 || thread.argument(0) >= guest::kGuestEnd) return tool::decline(thread, site);
  thread.fault_escape = intercepted.declined;
  const Answer answer = kAnswer({thread, pointer_to<const StringFunction>(intercepted.data)->name,
                                 thread.argument(0), thread.argument(1), thread.argument(2)});
  std::atomic_signal_fence(std::memory_order_seq_cst);
  thread.fault_escape = nullptr;
  if (!answer) return tool::decline(thread, site);
  thread.gpr(x86::kRax) = *answer;
  registers.define(x86::kRax);
}

constexpr auto kStringFunctions = std::to_array<StringFunction>({
    {"strlen", serve<string_length, kOne>},
    {"strnlen", serve<bounded_length, kTwo>},
    {"index", serve<find_first<false>, kTwo | kSecondIsByte>},
    {"strchrnul", serve<find_first<true>, kTwo | kSecondIsByte>},
    {"rindex", serve<find_last, kTwo | kSecondIsByte>},
    {"memchr", serve<find_byte, kThree | kSecondIsByte>},
    {"rawmemchr", serve<find_byte_unbounded, kTwo | kSecondIsByte>},
    {"memrchr", serve<find_last_byte, kThree | kSecondIsByte>},
    {"strstr", serve<find_text, kTwo>},
    {"strspn", serve<measure_span<true>, kTwo>},
    {"strcspn", serve<measure_span<false>, kTwo>},
    {"strpbrk", serve<measure_span<false, true>, kTwo>},
    {"strcmp", serve<compare<true, false>, kTwo>},
    {"strncmp", serve<compare<true, true>, kThree>},
    {"bcmp", serve<compare<false, true>, kThree>},
    {"memset", serve<fill_memory, kThree | kSecondIsByte>},
    {"memmove", serve<copy_memory<true>, kThree>},
    {"memcpy", serve<copy_memory<false>, kThree>},
    {"mempcpy", serve<copy_memory<false, true>, kThree>},
    {"__memset_chk", serve<fortified<fill_memory>, kThree | kSecondIsByte>},
    {"__memmove_chk", serve<fortified<copy_memory<true>>, kThree>},
    {"__memcpy_chk", serve<fortified<copy_memory<false>>, kThree>},
    {"__mempcpy_chk", serve<fortified<copy_memory<false, true>>, kThree>},
    {"strcpy", serve<copy_text<0>, kTwo>},
    {"stpcpy", serve<copy_text<kGivesEnd>, kTwo>},
    {"strncpy", serve<copy_text<kBounded>, kThree>},
    {"stpncpy", serve<copy_text<kBounded | kGivesEnd>, kThree>},
    {"strcat", serve<copy_text<kAppends>, kTwo>},
    {"strncat", serve<copy_text<kAppends | kBounded>, kThree>},
    {"wcslen", serve<wide_length, kOne>},
    {"wcscpy", serve<copy_text<0, wchar_t>, kTwo>},
    {"wcpcpy", serve<copy_text<kGivesEnd, wchar_t>, kTwo>},
    {"wcsncpy", serve<copy_text<kBounded, wchar_t>, kThree>},
    {"wcpncpy", serve<copy_text<kBounded | kGivesEnd, wchar_t>, kThree>},
    {"wcscat", serve<copy_text<kAppends, wchar_t>, kTwo>},
    {"wcsncat", serve<copy_text<kAppends | kBounded, wchar_t>, kThree>},
});

}  // namespace

void intercept_string_calls(const toolkit::StringFunctions& ours) {
  for (const StringFunction& function : kStringFunctions)
    ours.process().translations->intercept(ours.address_of(function.name),
                                           {function.helper, address_of(&function)});
}

}  // namespace mylna::memcheck
