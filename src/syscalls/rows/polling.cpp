// Waiting for descriptors.

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

constexpr Field kPollFields[] = {{"ufds.fd", MYLNA_MEMBER(pollfd, fd)},
                                 {"ufds.events", MYLNA_MEMBER(pollfd, events), Field::kReadIfEnabled},
                                 {"ufds.revents", MYLNA_MEMBER(pollfd, revents), Field::kWritten}};

// The kernel only hands `data` back, and most callers set a part of that union.
constexpr Field kEpollFields[] = {{"", MYLNA_MEMBER(epoll_event, events)}};

// The kernel looks at the first `n` bits, and stores whole words.
constexpr Shape kDescriptorSet = {[](const Argument& set) {
                                    if (static_cast<int>(set.count()) > 0)
                                      set.reads(set.label(), set.value(), set.count() / 8);
                                  },
                                  [](const Argument& set, std::uint64_t /*result*/) {
                                    set.wrote(set.value(), align_up(set.count(), 64) / 8);
                                  }};

constexpr Param descriptor_set(std::string_view name) { return shaped(name, kDescriptorSet, "n").or_null(); }
constexpr Param kPolled = partly("ufds", kPollFields, array_of<pollfd>("nfds"));
constexpr Param kEpollEvents = received("events", array_of<epoll_event>("maxevents"));
constexpr Param kWaitMask = in<KernelSigset>("sigmask").or_null();

constexpr Row kPollTable[] = {
    {MYLNA_CALL(poll), {kPolled, i32("nfds"), i32("timeout")}},
    {MYLNA_CALL(ppoll),
     {kPolled, i32("nfds"), in_out<timespec>("tsp").or_null(), kWaitMask,
      i64("sigsetsize").only_if(is_given<3>)}},
    {MYLNA_CALL(select),
     {i32("n"), descriptor_set("readfds"), descriptor_set("writefds"), descriptor_set("exceptfds"),
      in_out<timeval>("timeout").or_null()}},
    {MYLNA_CALL(pselect6),
     {i32("n"), descriptor_set("readfds"), descriptor_set("writefds"), descriptor_set("exceptfds"),
      in_out<timespec>("timeout").or_null(), shaped("sig", kSizedSigset).or_null().as("sig->ss")}},

    {MYLNA_CALL(epoll_create), {i32("size")}, kOpensFd},
    {MYLNA_CALL(epoll_create1), {i32("flags")}, kOpensFd},
    {MYLNA_CALL(epoll_ctl),
     {fd("epfd"), i32("op"), fd(), partly("event", kEpollFields).only_if(differs<1, EPOLL_CTL_DEL>)}},
    {MYLNA_CALL(epoll_wait), {fd("epfd"), kEpollEvents, i32("maxevents"), i32("timeout")}},
    {MYLNA_CALL(epoll_pwait),
     {fd("epfd"), kEpollEvents, i32("maxevents"), i32("timeout"), kWaitMask,
      i64("sigsetsize").only_if(is_given<4>)}},
    {MYLNA_CALL(epoll_pwait2),
     {fd("epfd"), kEpollEvents, i32("maxevents"), in<timespec>("timeout").or_null(), kWaitMask,
      i64("sigsetsize").only_if(is_given<4>)}},

    registers_as("sys_eventfd", {MYLNA_CALL(eventfd), {i32("count")}, kOpensFd}),
    registers_as("sys_eventfd2", {MYLNA_CALL(eventfd2), {i32("count"), i32("flags")}, kOpensFd}),
};

}  // namespace

constexpr std::span<const Row> kPollRows = kPollTable;

}  // namespace mylna::syscalls
