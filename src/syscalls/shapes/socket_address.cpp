#include "syscalls/shapes/socket_address.h"

#include <netinet/in.h>
#include <netpacket/packet.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <linux/can.h>
#include <linux/if_alg.h>
#include <linux/if_xdp.h>
#include <linux/netlink.h>
#include <linux/vm_sockets.h>

#include "syscalls/vocabulary.h"

namespace mylna::syscalls {

void check_socket_address(const Argument& argument, std::string_view name, Address address,
                          std::uint64_t length) {
  if (length > sizeof(sockaddr_storage)) return;  // refused unread
  const auto field = [&](std::string_view member, std::uint64_t offset, std::uint64_t size) {
    if (offset < length)
      argument.reads(Label::of_field(name, member), address + offset, std::min(size, length - offset));
  };
  field("sa_family", MYLNA_MEMBER(sockaddr, sa_family));
  if (length <= sizeof(sa_family_t)) return;

  switch (argument.load<sa_family_t>(address).value_or(AF_UNSPEC)) {
    case AF_UNIX: {
      const Address path = address + offsetof(sockaddr_un, sun_path);
      const std::uint64_t capacity = length - offsetof(sockaddr_un, sun_path);
      // Every byte of an abstract name counts.
      if (argument.load<char>(path) == '\0') {
        argument.reads(Label::of_field(name, "sun_path"), path, capacity);
      } else {
        argument.reads_string(Label::of_field(name, "sun_path"), path, capacity);
      }
      break;
    }
    case AF_INET:
      field("sin_port", MYLNA_MEMBER(sockaddr_in, sin_port));
      field("sin_addr", MYLNA_MEMBER(sockaddr_in, sin_addr));
      break;
    case AF_INET6:
      field("sin6_port", MYLNA_MEMBER(sockaddr_in6, sin6_port));
      field("sin6_flowinfo", MYLNA_MEMBER(sockaddr_in6, sin6_flowinfo));
      field("sin6_addr", MYLNA_MEMBER(sockaddr_in6, sin6_addr));
      field("sin6_scope_id", MYLNA_MEMBER(sockaddr_in6, sin6_scope_id));
      break;
    case AF_NETLINK:
      field("nl_pid", MYLNA_MEMBER(sockaddr_nl, nl_pid));
      field("nl_groups", MYLNA_MEMBER(sockaddr_nl, nl_groups));
      break;
    case AF_PACKET:
      field("sll_protocol", MYLNA_MEMBER(sockaddr_ll, sll_protocol));
      field("sll_ifindex", MYLNA_MEMBER(sockaddr_ll, sll_ifindex));
      break;
    case AF_VSOCK:
      field("svm_port", MYLNA_MEMBER(sockaddr_vm, svm_port));
      field("svm_cid", MYLNA_MEMBER(sockaddr_vm, svm_cid));
      break;
    case AF_CAN: field("can_ifindex", MYLNA_MEMBER(sockaddr_can, can_ifindex)); break;
    case AF_XDP:
      field("sxdp_ifindex", MYLNA_MEMBER(sockaddr_xdp, sxdp_ifindex));
      field("sxdp_queue_id", MYLNA_MEMBER(sockaddr_xdp, sxdp_queue_id));
      break;
    case AF_ALG:
      if (length <= offsetof(sockaddr_alg, salg_name)) break;
      argument.reads_string(Label::of_field(name, "salg_type"), address + offsetof(sockaddr_alg, salg_type),
                            sizeof(sockaddr_alg::salg_type));
      argument.reads_string(Label::of_field(name, "salg_name"), address + offsetof(sockaddr_alg, salg_name),
                            length - offsetof(sockaddr_alg, salg_name));
      break;
    default: break;  // where the other families have padding is unknown here
  }
}

constexpr Shape kSocketAddress = {[](const Argument& address) {
  check_socket_address(address, Label(address.label(), "."), address.value(), address.count());
}};

}  // namespace mylna::syscalls
