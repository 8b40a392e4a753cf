// Clocks, timers and sleeping.

#include <sys/time.h>
#include <sys/times.h>
#include <sys/timex.h>

#include <ctime>

#include "syscalls/shapes/buffers.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

// Each bit of `modes` asks for one field to be set.
constexpr Shape kClockAdjustment = {
    [](const Argument& request) {
      struct Setting {
        unsigned mode;
        Field field;
      };
      constexpr Setting kSettings[] = {
          {ADJ_OFFSET, {"timex->offset", MYLNA_MEMBER(timex, offset)}},
          {ADJ_FREQUENCY, {"timex->freq", MYLNA_MEMBER(timex, freq)}},
          {ADJ_MAXERROR, {"timex->maxerror", MYLNA_MEMBER(timex, maxerror)}},
          {ADJ_ESTERROR, {"timex->esterror", MYLNA_MEMBER(timex, esterror)}},
          {ADJ_STATUS, {"timex->status", MYLNA_MEMBER(timex, status)}},
          {ADJ_TIMECONST | ADJ_TAI, {"timex->constant", MYLNA_MEMBER(timex, constant)}},
          {ADJ_SETOFFSET, {"timex->time", MYLNA_MEMBER(timex, time)}},
          {ADJ_TICK, {"timex->tick", MYLNA_MEMBER(timex, tick)}},
      };
      request.reads("timex->modes", request.value(), sizeof(timex::modes));
      request.within("adjtimex").will_write("timex", request.value(), sizeof(timex));
      const unsigned modes = request.load<unsigned>(request.value()).value_or(0);
      if (modes == ADJ_OFFSET_SS_READ) return;
      for (const auto& [mode, field] : kSettings) {
        if ((modes & mode) != 0) request.reads(field.label, request.value() + field.offset, field.size);
      }
    },
    [](const Argument& request, std::uint64_t /*result*/) { request.wrote(request.value(), sizeof(timex)); }};

constexpr Field kIntervalFields[] = {{"&value->it_interval", MYLNA_MEMBER(itimerval, it_interval)},
                                     {"&value->it_value", MYLNA_MEMBER(itimerval, it_value)}};

constexpr Field kIntervalOut[] = {
    {"&value->it_interval", MYLNA_MEMBER(itimerval, it_interval), Field::kWritten},
    {"&value->it_value", MYLNA_MEMBER(itimerval, it_value), Field::kWritten}};
constexpr Field kOldIntervalOut[] = {
    {"&ovalue->it_interval", MYLNA_MEMBER(itimerval, it_interval), Field::kWritten},
    {"&ovalue->it_value", MYLNA_MEMBER(itimerval, it_value), Field::kWritten}};

constexpr Param remaining_time(std::string_view name) {
  return out<timespec>(name).or_null().filled(Fill::kIfInterrupted);
}

constexpr Row kTimeTable[] = {
    {MYLNA_CALL(time), {out<time_t>("t").or_null()}},
    {MYLNA_CALL(times), {out<tms>("buf").or_null()}},
    {MYLNA_CALL(gettimeofday), {out<timeval>("tv").or_null(), out<struct timezone>("tz").or_null()}},
    {MYLNA_CALL(settimeofday), {in<timeval>("tv").or_null(), in<struct timezone>("tz").or_null()}},
    {MYLNA_CALL(clock_gettime), {i32("clk_id"), out<timespec>("tp")}},
    {MYLNA_CALL(clock_settime), {i32("clk_id"), in<timespec>("tp")}},
    {MYLNA_CALL(clock_getres), {i32("clk_id"), out<timespec>("res").or_null()}},
    {MYLNA_CALL(adjtimex), {shaped("buf", kClockAdjustment)}},
    {MYLNA_CALL(clock_adjtime), {i32("id"), shaped("buf", kClockAdjustment)}},

    {MYLNA_CALL(nanosleep), {in<timespec>("req"), remaining_time("rem")}},
    {MYLNA_CALL(clock_nanosleep),
     {i32("clkid"), i32("flags"), in<timespec>("rqtp"),
      remaining_time("rmtp").only_if(has_none<1, TIMER_ABSTIME>)}},

    {MYLNA_CALL(alarm), {i32("seconds")}},
    {MYLNA_CALL(getitimer), {i32("which"), partly("value", kIntervalOut)}},
    {MYLNA_CALL(setitimer),
     {i32("which"), partly("value", kIntervalFields).or_null(), partly("ovalue", kOldIntervalOut).or_null()}},
    {MYLNA_CALL(timer_create), {i32("clockid"), shaped("evp", kSigevent).or_null(), out<int>("timerid")}},
    {MYLNA_CALL(timer_settime),
     {i32("timerid"), i32("flags"), in<itimerspec>("value"), out<itimerspec>("ovalue").or_null()}},
    {MYLNA_CALL(timer_gettime), {i32("timerid"), out<itimerspec>("value")}},
    {MYLNA_CALL(timer_getoverrun), {i32("timerid")}},
    {MYLNA_CALL(timer_delete), {i32("timerid")}},
    {MYLNA_CALL(timerfd_create), {i32("clockid"), i32("flags")}, kOpensFd},
    {MYLNA_CALL(timerfd_settime),
     {fd(), i32("flags"), in<itimerspec>("new_value"), out<itimerspec>("old_value").or_null()}},
    {MYLNA_CALL(timerfd_gettime), {fd(), out<itimerspec>("curr_value")}},
};

}  // namespace

constexpr std::span<const Row> kTimeRows = kTimeTable;

}  // namespace mylna::syscalls
