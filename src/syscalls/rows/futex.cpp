// Futexes. Each operation reads only some of the registers.

#include <linux/futex.h>

#include <ctime>

#include "syscalls/argument.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

// A wake uses only the address, which may be that of a lock that another thread has just freed.
constexpr Shape kFutexWord = {[](const Argument& word) {
  switch (word.sibling("op") & FUTEX_CMD_MASK) {
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
    case FUTEX_WAKE_OP:
    case FUTEX_REQUEUE: break;
    default: word.reads(word.label(), word.value(), sizeof(std::uint32_t));
  }
}};

constexpr Param kFutexTimeout = in<timespec>("utime").or_null().as("timeout");
constexpr Param kSecondWord = in_out<std::uint32_t>("uaddr2").as("futex2");

constexpr Variant kFutexVariants[] = {
    {FUTEX_WAIT, {i32("val"), kFutexTimeout}},
    {FUTEX_WAKE, {i32("val")}},
    {FUTEX_REQUEUE, {i32("val"), i32("utime"), i64("uaddr2")}},
    {FUTEX_CMP_REQUEUE, {i32("val"), i32("utime"), i64("uaddr2"), i32("val3")}},
    {FUTEX_WAKE_OP, {i32("val"), i32("utime"), kSecondWord, i32("val3")}},
    {FUTEX_WAIT_BITSET, {i32("val"), kFutexTimeout, unused(), i32("val3")}},
    {FUTEX_WAKE_BITSET, {i32("val"), unused(), unused(), i32("val3")}},
    {FUTEX_LOCK_PI, {unused(), kFutexTimeout}},
    {FUTEX_LOCK_PI2, {unused(), kFutexTimeout}},
    {FUTEX_WAIT_REQUEUE_PI, {i32("val"), kFutexTimeout, kSecondWord}},
    {FUTEX_CMP_REQUEUE_PI, {i32("val"), i32("utime"), kSecondWord, i32("val3")}},
};
constexpr SubTable kFutexOperations = {"op", kFutexVariants, {}, static_cast<std::uint32_t>(FUTEX_CMD_MASK)};

constexpr Row kFutexTable[] = {
    {MYLNA_CALL(futex), {shaped("futex", kFutexWord), i32("op")}, nullptr, &kFutexOperations},
    memory_as("sys_futex_waitv",
              {MYLNA_CALL(futex_waitv),
               {in("waiters", array_of<futex_waitv>("nr_futexes")), i32("nr_futexes"), i32("flags"),
                in<timespec>("timeout").or_null(), i32("clockid").only_if(is_given<3>)}}),
    {kFutexWake, "futex_wake", {i64("uaddr"), i64("mask"), i32("nr"), i32("flags")}},
    {kFutexWait,
     "futex_wait",
     {in<std::uint32_t>("uaddr"), i64("val"), i64("mask"), i32("flags"), in<timespec>("timeout").or_null(),
      i32("clockid").only_if(is_given<4>)}},
    {kFutexRequeue,
     "futex_requeue",
     {in<futex_waitv[2]>("waiters"), i32("flags"), i32("nr_wake"), i32("nr_requeue")}},
    {MYLNA_CALL(set_robust_list), {i64("head"), i64("len")}},
    {MYLNA_CALL(get_robust_list), {i32("pid"), out<Address>("head_ptr"), out<std::size_t>("len_ptr")}},
};

}  // namespace

constexpr std::span<const Row> kFutexRows = kFutexTable;

}  // namespace mylna::syscalls
