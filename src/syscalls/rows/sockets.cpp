// Sockets and their options.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/shapes/message.h"
#include "syscalls/shapes/socket_address.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

// An interface index, padding, and one or two addresses that each fill little of a sockaddr_storage.
constexpr Shape kGroupRequest = {[](const Argument& request) {
  request.reads(request.label(), request.value(), std::min(request.count(), sizeof(group_req::gr_interface)));
  for (const std::uint64_t offset :
       {offsetof(group_source_req, gsr_group), offsetof(group_source_req, gsr_source)}) {
    if (offset + sizeof(sockaddr_storage) > request.count()) return;
    check_socket_address(request, "optval", request.value() + offset, sizeof(sockaddr_storage));
  }
}};

constexpr Shape kNameOption = {[](const Argument& name) {
  if (name.count() != 0) name.reads_string(name.label(), name.value(), name.count());
}};

constexpr Shape kFdOption = {
    [](const Argument& option) { kOutWithLength.before(option); },
    [](const Argument& option, std::uint64_t /*result*/) { option.wrote_fd(option.value()); }};

// SO_GET_FILTER counts instructions of 8 bytes, where other options count bytes.
constexpr Shape kFilterOption = {
    [](const Argument& option) {
      option.saved()[0] = std::max(option.load<int>(option.count()).value_or(0), 0);
      option.will_write(option.label(), option.value(), option.saved()[0] * 8);
    },
    [](const Argument& option, std::uint64_t /*result*/) {
      const std::uint64_t count = option.load<socklen_t>(option.count()).value_or(0);
      option.wrote(option.value(), std::min(count, option.saved()[0]) * 8);
    }};

constexpr Param kOptionIn = in("optval", bytes("optlen")).or_null();
constexpr Param kOptionOut = shaped("optval", kOutWithLength, "*optlen").or_null();
constexpr Param kOptionSize = i32("optlen");
constexpr Param kOptionLength = in_out<socklen_t>("*optlen").as("optlen");
constexpr Param kGroupOption = shaped("optval", kGroupRequest, "optlen");
constexpr std::uint32_t kPeerPidfd = 77;

constexpr Variant kSetSocketVariants[] = {
    {SO_ATTACH_FILTER,
     {shaped("optval", kFilterProgram).as("setsockopt", "SOL_SOCKET, SO_ATTACH_FILTER, &optval."),
      kOptionSize}},
    {SO_ATTACH_REUSEPORT_CBPF, {shaped("optval", kFilterProgram), kOptionSize}},
    {SO_BINDTODEVICE, {shaped("optval", kNameOption, "optlen").or_null(), kOptionSize}},
    {SO_DETACH_FILTER, {i64("optval"), kOptionSize}},
};
constexpr Variant kSetIpVariants[] = {
    {MCAST_JOIN_GROUP, {kGroupOption, kOptionSize}},
    {MCAST_LEAVE_GROUP, {kGroupOption, kOptionSize}},
    {MCAST_JOIN_SOURCE_GROUP, {kGroupOption, kOptionSize}},
    {MCAST_LEAVE_SOURCE_GROUP, {kGroupOption, kOptionSize}},
    {MCAST_BLOCK_SOURCE, {kGroupOption, kOptionSize}},
    {MCAST_UNBLOCK_SOURCE, {kGroupOption, kOptionSize}},
};
constexpr Variant kSetTcpVariants[] = {
    {TCP_CONGESTION, {shaped("optval", kNameOption, "optlen"), kOptionSize}},
    {TCP_ULP, {shaped("optval", kNameOption, "optlen"), kOptionSize}},
};
constexpr SubTable kSetSocketOptions = {"optname", kSetSocketVariants, {kOptionIn, kOptionSize}};
constexpr SubTable kSetIpOptions = {"optname", kSetIpVariants, {kOptionIn, kOptionSize}};
constexpr SubTable kSetTcpOptions = {"optname", kSetTcpVariants, {kOptionIn, kOptionSize}};
constexpr Variant kSetLevelVariants[] = {
    {SOL_SOCKET, {}, nullptr, &kSetSocketOptions},
    {IPPROTO_IP, {}, nullptr, &kSetIpOptions},
    {IPPROTO_IPV6, {}, nullptr, &kSetIpOptions},
    {IPPROTO_TCP, {}, nullptr, &kSetTcpOptions},
};
constexpr SubTable kSetLevels = {"level", kSetLevelVariants, {kOptionIn, kOptionSize}};

constexpr Variant kGetSocketVariants[] = {
    {SO_GET_FILTER, {shaped("optval", kFilterOption, "*optlen").or_null(), kOptionLength}},
    {kPeerPidfd, {shaped("optval", kFdOption, "*optlen"), kOptionLength}},
};
constexpr SubTable kGetSocketOptions = {"optname", kGetSocketVariants, {kOptionOut, kOptionLength}};
constexpr Variant kGetLevelVariants[] = {{SOL_SOCKET, {}, nullptr, &kGetSocketOptions}};
constexpr SubTable kGetLevels = {"level", kGetLevelVariants, {kOptionOut, kOptionLength}};

// With MSG_TRUNC, a null buffer discards the data.
constexpr bool keeps_received_data(const Call& call) {
  return is_given<1>(call) || has_none<3, MSG_TRUNC>(call);
}

constexpr Param kPeerAddress = shaped("addr", kOutWithLength, "addrlen").or_null();
constexpr Param kPeerLength = in_out<socklen_t>("addrlen").as("addrlen_in").only_if(is_given<1>);
constexpr Param kSocketName = shaped("name", kOutWithLength, "namelen");
constexpr Param kSocketNameLength = in_out<socklen_t>("namelen").as("namelen_in");

constexpr Row kSocketTable[] = {
    {MYLNA_CALL(socket), {i32("domain"), i32("type"), i32("protocol")}, kOpensFd},
    memory_as("socketcall.socketpair",
              {MYLNA_CALL(socketpair), {i32("d"), i32("type"), i32("protocol"), shaped("sv", kFdPair)}}),
    memory_as(
        "socketcall.bind",
        {MYLNA_CALL(bind), {fd("sockfd"), shaped("my_addr", kSocketAddress, "addrlen"), i32("addrlen")}}),
    memory_as("socketcall.connect",
              {MYLNA_CALL(connect),
               {fd("sockfd"), shaped("serv_addr", kSocketAddress, "addrlen"), i32("addrlen")}}),
    {MYLNA_CALL(listen), {fd("s"), i32("backlog")}},
    memory_as("socketcall.accept", {MYLNA_CALL(accept), {fd("s"), kPeerAddress, kPeerLength}, kOpensFd}),
    memory_as("socketcall.accept",
              {MYLNA_CALL(accept4), {fd("s"), kPeerAddress, kPeerLength, i32("flags")}, kOpensFd}),
    {MYLNA_CALL(shutdown), {fd("s"), i32("how")}},
    memory_as("socketcall.getsockname", {MYLNA_CALL(getsockname), {fd("s"), kSocketName, kSocketNameLength}}),
    memory_as("socketcall.getpeername", {MYLNA_CALL(getpeername), {fd("s"), kSocketName, kSocketNameLength}}),
    memory_as("socketcall.setsockopt",
              {MYLNA_CALL(setsockopt), {fd("s"), i32("level"), i32("optname")}, nullptr, &kSetLevels}),
    memory_as("socketcall.getsockopt",
              {MYLNA_CALL(getsockopt), {fd("s"), i32("level"), i32("optname")}, nullptr, &kGetLevels}),

    memory_as("socketcall.sendto",
              {MYLNA_CALL(sendto),
               {fd("s"), in("msg", bytes("len")), i64("len"), i32("flags"),
                shaped("to", kSocketAddress, "tolen").or_null(), i32("tolen").only_if(is_given<4>)}}),
    memory_as("socketcall.recvfrom",
              {MYLNA_CALL(recvfrom),
               {fd("s"), received("buf", bytes("len")).only_if(keeps_received_data), i64("len"), i32("flags"),
                shaped("from", kOutWithLength, "fromlen").or_null(),
                in_out<socklen_t>("fromlen").as("fromlen_in").only_if(is_given<4>)}}),
    {MYLNA_CALL(sendmsg), {fd("s"), shaped("msg", kMessageIn), i32("flags")}},
    {MYLNA_CALL(recvmsg), {fd("s"), shaped("msg", kMessageOut), i32("flags")}},
    {MYLNA_CALL(sendmmsg), {fd("s"), shaped("mmsg", kMessagesIn, "vlen"), i32("vlen"), i32("flags")}},
    {MYLNA_CALL(recvmmsg),
     {fd("s"), shaped("mmsg", kMessagesOut, "vlen"), i32("vlen"), i32("flags"),
      in_out<timespec>("timeout").or_null()}},
};

}  // namespace

constexpr std::span<const Row> kSocketRows = kSocketTable;

}  // namespace mylna::syscalls
