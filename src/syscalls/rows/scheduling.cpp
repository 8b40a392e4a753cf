// Priorities, policies and processors.

#include <sched.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

// A size of 0 stands for the first version's.
constexpr Shape kSchedulingAttributes = {[](const Argument& attributes) {
  constexpr std::uint64_t kFirstSize = 48;
  const std::uint64_t size = attributes.load<std::uint32_t>(attributes.value()).value_or(0);
  attributes.reads("attr->size", attributes.value(), sizeof(std::uint32_t));
  attributes.reads("attr", attributes.value(), std::clamp(size, kFirstSize, kPageSize));
}};

constexpr Row kSchedulingTable[] = {
    {MYLNA_CALL(sched_yield)},
    {MYLNA_CALL(getpriority), {i32("which"), i32("who")}},
    {MYLNA_CALL(setpriority), {i32("which"), i32("who"), i32("prio")}},
    {MYLNA_CALL(ioprio_get), {i32("which"), i32("who")}},
    {MYLNA_CALL(ioprio_set), {i32("which"), i32("who"), i32("ioprio")}},
    {MYLNA_CALL(sched_setparam), {i32("pid"), in<sched_param>("p")}},
    {MYLNA_CALL(sched_getparam), {i32("pid"), out<sched_param>("p")}},
    {MYLNA_CALL(sched_setscheduler), {i32("pid"), i32("policy"), in<sched_param>("p").or_null()}},
    {MYLNA_CALL(sched_getscheduler), {i32("pid")}},
    {MYLNA_CALL(sched_get_priority_max), {i32("policy")}},
    {MYLNA_CALL(sched_get_priority_min), {i32("policy")}},
    {MYLNA_CALL(sched_rr_get_interval), {i32("pid"), out<timespec>("tp").as("timespec")}},
    {MYLNA_CALL(sched_setattr), {i32("pid"), shaped("p", kSchedulingAttributes), i32("flags")}},
    {MYLNA_CALL(sched_getattr),
     {i32("pid"), shaped("p", kSelfSizedOut, "size").as("sched_setattr", "attr->size"), i32("size"),
      i32("flags")}},
    {MYLNA_CALL(sched_setaffinity), {i32("pid"), i32("len"), in("mask", bytes("len"))}},
    {MYLNA_CALL(sched_getaffinity), {i32("pid"), i32("len"), received("mask", bytes("len"))}},
    {MYLNA_CALL(getcpu), {out<unsigned>("cpu").or_null(), out<unsigned>("node").or_null()}},
};

}  // namespace

constexpr std::span<const Row> kSchedulingRows = kSchedulingTable;

}  // namespace mylna::syscalls
