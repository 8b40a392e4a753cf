#include "syscalls/shapes/socket_address.h"

#include <netinet/in.h>
#include <netpacket/packet.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <linux/netlink.h>

#include "syscalls/vocabulary.h"

namespace mylna::syscalls {

void check_socket_address(const Argument& argument, const AddressLabels& labels, Address address,
                          std::uint64_t length) {
  if (length > sizeof(sockaddr_storage)) return;  // refused unread
  const auto field = [&](std::string_view label, std::uint64_t offset, std::uint64_t size) {
    if (offset < length) argument.reads(label, address + offset, std::min(size, length - offset));
  };
  field(labels.family, MYLNA_MEMBER(sockaddr, sa_family));
  if (length <= sizeof(sa_family_t)) return;

  switch (argument.load<sa_family_t>(address).value_or(AF_UNSPEC)) {
    case AF_UNIX: {
      const Address path = address + offsetof(sockaddr_un, sun_path);
      const std::uint64_t capacity = length - offsetof(sockaddr_un, sun_path);
      // Every byte of an abstract name counts.
      if (argument.load<char>(path) == '\0') {
        argument.reads(labels.path, path, capacity);
      } else {
        argument.reads_string(labels.path, path, capacity);
      }
      break;
    }
    case AF_INET:
      field(labels.port, MYLNA_MEMBER(sockaddr_in, sin_port));
      field(labels.address, MYLNA_MEMBER(sockaddr_in, sin_addr));
      break;
    case AF_INET6:
      field(labels.port6, MYLNA_MEMBER(sockaddr_in6, sin6_port));
      field(labels.flow6, MYLNA_MEMBER(sockaddr_in6, sin6_flowinfo));
      field(labels.address6, MYLNA_MEMBER(sockaddr_in6, sin6_addr));
      field(labels.scope6, MYLNA_MEMBER(sockaddr_in6, sin6_scope_id));
      break;
    case AF_NETLINK:
      field(labels.pid, MYLNA_MEMBER(sockaddr_nl, nl_pid));
      field(labels.groups, MYLNA_MEMBER(sockaddr_nl, nl_groups));
      break;
    case AF_PACKET:
      field(labels.whole, MYLNA_MEMBER(sockaddr_ll, sll_protocol));
      field(labels.whole, MYLNA_MEMBER(sockaddr_ll, sll_ifindex));
      break;
    default: break;  // where the other families have padding is unknown here
  }
}

}  // namespace mylna::syscalls
